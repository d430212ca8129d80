//! One worker's translated code.
//!
//! All ops lie in one list, a superblock after another, so a wave's place in the code is an index.
//! A jump looks its target up once, and then keeps that index as its `link`.

use super::Launch;
use super::device::Device;
use super::hot::HotCode;
use super::observed::Instructions;
use crate::execute::{Binder, Op};
use crate::state::{Flow, Mode, Wave};
use crate::translate::{self, Machine};
use crate::uop::{ControlOp, Superblock, Translated, Uop};
use rustc_hash::FxHashMap;

/// All that a translation depends on, beside the code itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    pc: u64,
    mode: Mode,
    machine: Machine,
    is_observed: bool,
}

pub struct Code<Facts> {
    pub ops: Vec<Op>,
    /// Whether the code that is asked for from now on will be observed.
    pub is_observed: bool,
    superblocks: FxHashMap<Key, u32>,
    pub observed: Instructions<Facts>,
    pub hot: Option<HotCode>,
    binder: Binder,
}

impl<Facts> Code<Facts> {
    pub fn new(device: &Device) -> Code<Facts> {
        Code {
            ops: Vec::new(),
            is_observed: false,
            superblocks: FxHashMap::default(),
            observed: Instructions::new(),
            hot: device.traces().map(HotCode::new),
            binder: Binder::new(device.simd_level),
        }
    }

    /// The first op of the superblock at `pc`, which is translated if it is new.
    #[inline(never)]
    pub fn superblock(&mut self, launch: &Launch, pc: u64, mode: Mode) -> u32 {
        let key = Key {
            pc,
            mode,
            machine: launch.machine,
            is_observed: self.is_observed,
        };
        if let Some(&first) = self.superblocks.get(&key) {
            return first;
        }
        let is_known = |pc| self.superblocks.contains_key(&Key { pc, ..key });
        let mut block = translate::superblock(&launch.memory, pc, mode, launch.machine, is_known);
        if !self.is_observed {
            translate::fuse_additions(&mut block);
        }
        let first = self.ops.len() as u32;
        self.superblocks.insert(key, first);
        self.append(block, mode);
        if let Some(hot) = self.hot.as_mut().filter(|_| !self.is_observed) {
            hot.add_superblock(first, pc, mode, launch.machine);
        }
        first
    }

    fn append(&mut self, block: Superblock, mode: Mode) {
        let length = block.instructions.len() as u16;
        for (count, Translated { pc, inst, uops }) in (1..).zip(block.instructions) {
            let start = inst
                .filter(|_| self.is_observed)
                .map(|inst| self.observed.start(inst, mode, uops.len()));
            let jump = block
                .continues_at
                .filter(|_| count == length)
                .map(|target| Uop::new(ControlOp::Jump { target }, []));
            for uop in start.into_iter().chain(uops).chain(jump) {
                self.ops
                    .push(self.binder.bind(uop, pc, count, self.is_observed));
            }
        }
    }

    /// Takes a wave to where the op at `at` has sent it. Says whether its turn can go on.
    #[inline(always)]
    pub fn follow(&mut self, launch: &Launch, wave: &mut Wave, at: usize, flow: Flow) -> bool {
        let op = &self.ops[at];
        wave.next_op = match (flow, op.link) {
            (Flow::End | Flow::Fault, _) => at,
            (_, Some(link)) => link as usize,
            _ => match op.operation.target() {
                Some(target) => {
                    let link = self.superblock(launch, target, wave.mode);
                    self.ops[at].link = Some(link);
                    link as usize
                }
                None => self.superblock(launch, wave.pc, wave.mode) as usize,
            },
        };
        wave.follow(flow)
    }
}
