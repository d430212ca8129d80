//! Runs a workload on the CPU through OpenCL.

use anyhow::{Context as _, Result, anyhow, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::workloads::Workload;

/// The relative error that is allowed in an approximate result.
const TOLERANCE: f32 = 1e-4;

pub fn open(platform: &str) -> Result<Device> {
    let platforms = get_platforms().context("OpenCL is missing")?;
    let found = platforms
        .iter()
        .find(|known| known.name().is_ok_and(|name| name == platform));
    let devices = found
        .with_context(|| format!("{platform} is missing"))?
        .get_devices(CL_DEVICE_TYPE_ALL)?;
    Ok(Device::new(
        *devices
            .first()
            .with_context(|| format!("{platform} has no device"))?,
    ))
}

pub struct Peer<'a> {
    workload: &'a Workload,
    kernel: Kernel,
    buffers: Vec<Buffer<u32>>,
    queue: CommandQueue,
}

impl<'a> Peer<'a> {
    pub fn new(context: &Context, workload: &'a Workload) -> Result<Peer<'a>> {
        let queue = CommandQueue::create_default(context, 0)?;
        let program = Program::create_and_build_from_source(context, workload.source, "")
            .map_err(|log| anyhow!(log))?;
        // SAFETY: the buffer is given no host pointer, and the write ends before the call returns.
        let upload = |words: Vec<u32>| unsafe {
            let mut buffer = Buffer::create(
                context,
                CL_MEM_READ_WRITE,
                words.len(),
                std::ptr::null_mut(),
            )?;
            queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &words, &[])?;
            Ok(buffer)
        };
        let buffers = workload.contents().map(upload).collect::<Result<_>>()?;
        Ok(Peer {
            workload,
            kernel: Kernel::create(&program, workload.name)?,
            buffers,
            queue,
        })
    }

    pub fn run(&self) -> Result<()> {
        let sizes = |sizes: &[u32]| sizes.iter().map(|&size| size as usize).collect::<Vec<_>>();
        let mut launch = ExecuteKernel::new(&self.kernel);
        launch
            .set_global_work_sizes(&sizes(&self.workload.global))
            .set_local_work_sizes(&sizes(self.workload.local));
        // SAFETY: the emulator, which checks them, runs the kernel with the same arguments.
        unsafe {
            for buffer in &self.buffers {
                launch.set_arg(buffer);
            }
            if let Some(number) = &self.workload.number {
                launch.set_arg(number);
            }
            launch.enqueue_nd_range(&self.queue)?;
        }
        Ok(self.queue.finish()?)
    }

    pub fn agree(&self, ours: &[u32]) -> Result<()> {
        let mut expected = vec![0; self.workload.output_words];
        // SAFETY: the read ends before the call returns.
        unsafe {
            self.queue
                .enqueue_read_buffer(&self.buffers[0], CL_BLOCKING, 0, &mut expected, &[])?
        };
        ensure!(
            expected.iter().any(|&word| word != 0),
            "the peer wrote nothing"
        );
        let agree = |(&ours, &expected): (&u32, &u32)| {
            let [float, expected_float] = [ours, expected].map(f32::from_bits);
            let is_near = (float - expected_float).abs() <= TOLERANCE * expected_float.abs();
            ours == expected || self.workload.is_approximate && is_near
        };
        ensure!(
            ours.iter().zip(&expected).all(agree),
            "the emulator and its peer disagree"
        );
        Ok(())
    }
}
