//! Finding GPUs, and making calls on one.

use std::ffi::{CStr, c_int};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering};

use wavekit_isa::Target;

use super::api::{Api, NO_DEVICE, Properties, call};
use crate::Error;

const DRIVER: &str = "/dev/kfd";
/// What WSL has in its place.
const WINDOWS_DRIVER: &str = "/dev/dxg";

/// Whether it is worth loading HIP, which takes longer than a small launch on the emulator.
pub fn has_driver() -> bool {
    [DRIVER, WINDOWS_DRIVER]
        .iter()
        .any(|path| File::open(path).is_ok())
}

/// The number of GPUs, or why it is none.
pub fn count() -> Result<u32, String> {
    let api = Api::get()?;
    let mut count = 0;
    // SAFETY: it only writes the number.
    match unsafe { call!(api, hipGetDeviceCount(&mut count)) } {
        Ok(()) if count > 0 => Ok(count as u32),
        Ok(())
        | Err(Error::Hip {
            code: NO_DEVICE, ..
        }) => Err(why_none(
            File::options()
                .read(true)
                .write(true)
                .open(DRIVER)
                .map(drop),
        )),
        Err(error) => Err(error.to_string()),
    }
}

fn why_none(driver: io::Result<()>) -> String {
    let mut filters = [
        "HIP_VISIBLE_DEVICES",
        "ROCR_VISIBLE_DEVICES",
        "CUDA_VISIBLE_DEVICES",
    ]
    .into_iter();
    match driver {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            format!("there is no {DRIVER}: the amdgpu driver is not loaded, or this container was not given the device")
        }
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            format!("this user may not open {DRIVER}; join the group that owns it, usually `render`, and log in again")
        }
        Err(error) => format!("{DRIVER} cannot be opened: {error}"),
        Ok(()) => match filters.find(|name| std::env::var_os(name).is_some()) {
            Some(name) => format!("HIP finds none among those that {name} allows"),
            None => "HIP finds none: it may be too old for the GPU, or this user may not open /dev/dri/renderD*".into(),
        },
    }
}

/// Of streams, with HIP's numbers. Each has hardware queues of its own.
#[derive(Clone, Copy)]
pub enum Priority {
    Normal = 0,
    Low = 1,
}

pub struct Gpu {
    /// Of our streams.
    pub priority: Priority,
    pub index: u32,
    pub target: Target,
    pub description: String,
    pub hip_major: u32,
    api: &'static Api,
    /// Set when a kernel has been given up on. Nearly every call would wait for it.
    is_stuck: AtomicBool,
    /// Then it is always the current one.
    is_alone: bool,
}

impl Gpu {
    pub fn open(index: u32, priority: Priority) -> Result<Gpu, Error> {
        let refuse = |reason| Error::NoDevice {
            name: format!("hip:{index}"),
            reason,
        };
        let count = count().map_err(refuse)?;
        match count {
            count if index < count => {}
            1 => return Err(refuse("the only GPU is hip:0".to_owned())),
            count => return Err(refuse(format!("the GPUs are hip:0 to hip:{}", count - 1))),
        }
        let api = Api::get().map_err(|reason| refuse(reason.to_owned()))?;
        let mut properties = Properties::EMPTY;
        // SAFETY: it only fills the record.
        unsafe { call!(api, hipGetDeviceProperties(&mut properties, index as c_int)) }?;
        let [name, target] = [&properties.name, &properties.target].map(|text| {
            CStr::from_bytes_until_nul(text)
                .unwrap_or_default()
                .to_string_lossy()
        });
        let target = target.parse().map_err(|_| {
            refuse(format!(
                "it is a {target}, which this version does not know"
            ))
        })?;
        let [major, minor] = api.version()?;
        let gibibytes = properties.memory as f64 / f64::from(1 << 30);
        let description =
            format!("{name} ({target}), {gibibytes:.0} GiB, through HIP {major}.{minor}");
        Ok(Gpu {
            priority,
            index,
            target,
            description,
            hip_major: major,
            api,
            is_stuck: false.into(),
            is_alone: count == 1,
        })
    }

    /// Makes calls with this as the thread's current device. An application that uses HIP itself
    /// gets its own back.
    #[inline]
    pub fn with<T>(&self, calls: impl FnOnce(&Api) -> Result<T, Error>) -> Result<T, Error> {
        if self.is_stuck.load(Ordering::Relaxed) {
            let reason = "it may still be running a kernel that was given up on".to_owned();
            return Err(Error::NoDevice {
                name: format!("hip:{}", self.index),
                reason,
            });
        }
        let api = self.api;
        let ours = self.index as c_int;
        let mut theirs = 0;
        if !self.is_alone {
            // SAFETY: it only writes the number.
            unsafe { call!(api, hipGetDevice(&mut theirs)) }?;
        }
        // SAFETY: it only sets the thread's device.
        let select = |device| unsafe {
            if ours == theirs {
                Ok(())
            } else {
                call!(api, hipSetDevice(device))
            }
        };
        select(ours)?;
        let result = calls(api);
        select(theirs).and(result)
    }

    pub fn give_up(&self) {
        self.is_stuck.store(true, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lack_has_its_remedy() {
        assert!(why_none(Err(ErrorKind::NotFound.into())).contains("driver is not loaded"));
        assert!(why_none(Err(ErrorKind::PermissionDenied.into())).contains("join the group"));
        assert!(why_none(Ok(())).starts_with("HIP finds none"));
    }
}
