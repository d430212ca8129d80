//! Chooses instructions: scalar ones for values whose level is scalar, and vector ones for the
//! rest.
//!
//! A truth value is a mask with a bit for each lane, and nothing is known about the bits of
//! inactive lanes. SCC and M0 are never allocated: each is set right before the instruction that
//! reads it.

mod arithmetic;
mod calls;
mod combine;
mod control;
mod exact;
mod fields;
mod lanes;
mod memory;
mod mixed;
mod modifiers;
mod operands;
mod special;
mod support;
mod transfers;
mod vector;
mod whole_wave;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use wavekit_isa::{Format, Implicit, Opcode, Operand};

pub(crate) use self::combine::combine;
pub(crate) use self::support::check_support;
pub(crate) use self::transfers::{atomic as atomic_instruction, transfer as transfer_instructions};
pub(crate) use self::vector::commuted;
pub(crate) use self::whole_wave::check_whole_wave_code;
use crate::native::abi::STACK_POINTER;
use crate::native::analysis::{Loops, UniformityInfo};
use crate::native::limits;
use crate::native::lir::{self, FrameObject, Op, Value, Width};
use crate::native::machine::Machine;
use crate::native::mir::{self, Instruction, Kind, RegClass, Source, VRegData};
use crate::native::plan::ModulePlan;
use wavekit_ir::{Global, Location};

/// Without `spare_vgprs`, it keeps nothing in registers just to save work in a loop.
pub(crate) fn select(
    plan: &ModulePlan,
    global: Global,
    function: lir::Function,
    loops: &Loops,
    uniformity: &UniformityInfo,
    spare_vgprs: Option<u8>,
) -> mir::Function {
    let location = plan.module.globals[global].location;
    let is_kernel = plan.module.globals[global]
        .function()
        .is_some_and(|source| source.is_kernel);
    let mut selector = Selector {
        plan,
        machine: plan.machine,
        lir: &function,
        loops,
        uniformity,
        out: mir::Function {
            machine: plan.machine,
            outgoing_bytes: function.outgoing_bytes,
            grows_stack: function.grows_stack,
            may_replay: plan.options.target.may_replay(),
            ..mir::Function::default()
        },
        block: mir::Function::ENTRY,
        sources: SecondaryMap::with_default(Source::OFF),
        is_used: SecondaryMap::with_capacity(function.nodes.len()),
        result_counts: SecondaryMap::new(),
        further_results: FxHashMap::default(),
        copies: FxHashMap::default(),
        address_parts: FxHashMap::default(),
        hoisted: operands::Hoisted::new(spare_vgprs),
        lds_is_open: false,
        exec_changes: 0,
        compared_at: SecondaryMap::new(),
        frame_offsets: SecondaryMap::new(),
        return_address: Source::OFF,
        location: Location::default(),
        control: control::State::default(),
    };
    selector.survey(is_kernel);
    for (block, data) in &function.blocks {
        selector.enter(block);
        selector.out.blocks[selector.block]
            .instructions
            .reserve(data.body.len() + 2);
        if block == lir::Function::ENTRY {
            selector.location = location;
            selector.start();
        }
        for &value in &data.body {
            selector.location = function[value].location;
            selector.sources[value] = selector.node(value);
            // The access or the fence itself is the last instruction for its node.
            if let Some(effect) = lir::MemoryEffect::of(&function[value]) {
                selector.last().memory = Some(effect);
            }
        }
        selector.location = data.terminator_location;
        selector.leave(block);
    }
    selector.connect_lanes();
    let mut out = selector.out;
    out.assembly = function.assembly;
    out
}

struct Selector<'a> {
    plan: &'a ModulePlan<'a>,
    machine: Machine,
    lir: &'a lir::Function,
    loops: &'a Loops,
    uniformity: &'a UniformityInfo,
    out: mir::Function,
    block: mir::Block,
    sources: SecondaryMap<Value, Source>,
    is_used: SecondaryMap<Value, bool>,
    /// For nodes with `Result`s: one more than the highest that is used, and where each is.
    result_counts: SecondaryMap<Value, u8>,
    further_results: FxHashMap<(Value, u8), Source>,
    /// Copies in another register class made in this block, each with the instruction count at the
    /// time.
    copies: FxHashMap<(Source, RegClass), (Source, usize)>,
    /// The same for parts of addresses.
    address_parts: FxHashMap<memory::AddressPart, (Source, usize)>,
    hoisted: operands::Hoisted,
    /// M0 holds the bound that LDS accesses need before GFX9.
    lds_is_open: bool,
    /// Counts the places so far where EXEC may have changed.
    exec_changes: u32,
    /// For the result of a vector comparison, that count when it was made.
    compared_at: SecondaryMap<mir::VReg, Option<u32>>,
    frame_offsets: SecondaryMap<FrameObject, u32>,
    return_address: Source,
    /// That of the current node.
    location: Location,
    control: control::State,
}

impl Selector<'_> {
    /// Finds what is used and what is called, and lays out the frame's objects in the order of
    /// their creation.
    fn survey(&mut self, is_kernel: bool) {
        let lir = self.lir;
        let mut is_referenced = SecondaryMap::<FrameObject, bool>::new();
        let mut has_flat_access = false;
        for block in lir.blocks.values() {
            for node in block.body.iter().map(|&value| &lir[value]) {
                match node.op {
                    Op::Call { target, .. } => self.out.callees.push(
                        target.filter(|&target| !self.plan.module.globals[target].is_replaceable()),
                    ),
                    Op::Result(index) => {
                        self.result_counts[node.arguments[0]] =
                            self.result_counts[node.arguments[0]].max(index + 1)
                    }
                    Op::Aperture(lir::Segment::Private) => has_flat_access = true,
                    _ => {}
                }
            }
            for &argument in block
                .body
                .iter()
                .flat_map(|&value| &lir[value].arguments)
                .chain(block.terminator.arguments())
            {
                self.is_used[argument] = true;
                if let Op::Frame(object) = lir[argument].op {
                    is_referenced[object] = true;
                }
            }
        }
        let mut end = lir.incoming_bytes;
        for (object, data) in lir
            .frame
            .iter()
            .filter(|&(object, _)| is_referenced[object])
        {
            self.frame_offsets[object] = data.incoming_offset.unwrap_or_else(|| {
                // Past the limit only the refusal matters, which comes once the spill slots are
                // known too.
                let offset = end
                    .min(2 * limits::FRAME_BYTES as u32)
                    .next_multiple_of(data.align);
                end = offset + data.size;
                offset
            });
        }
        self.out.frame_bytes = end.next_multiple_of(4);
        if is_kernel {
            self.out.kernel =
                Some(self.kernel_setup(has_flat_access || !self.out.callees.is_empty()));
        }
    }

    fn node(&mut self, value: Value) -> Source {
        let node = &self.lir[value];
        let arguments = &node.arguments[..];
        match node.op {
            Op::Copy | Op::Collect | Op::FromGlobal | Op::Opaque if arguments.len() == 1 => {
                self.source(arguments[0])
            }
            Op::Collect => self.collect_values(self.class_of(value), arguments),
            Op::Extract(index) => self.source(arguments[0]).part(index, node.width.words()),
            Op::Result(index) => self.further_results[&(arguments[0], index)],
            Op::LoopExitValue(_) if !self.uniformity.is_divergent(value) => {
                self.source(arguments[0])
            }
            // Each iteration overwrites a whole mask, so a truth value leaves its loop as a word.
            Op::LoopExitValue(_) if node.width == Width::Bool => {
                let mask = self.source(arguments[0]);
                self.valu(
                    Opcode::v_cndmask_b32,
                    &[Source::word(0), Source::word(1), mask],
                )
            }
            Op::LoopExitValue(_) => self.vector_value(arguments[0]),
            Op::StackEnd => self.frame_address(STACK_POINTER, 0),
            Op::GrowStack => self.grow_stack(arguments[0]),
            Op::Address(global) => self.address(global),
            Op::Aperture(segment) => self.aperture(segment, arguments),
            Op::Load(memory)
            | Op::Store(memory)
            | Op::Atomic(_, memory)
            | Op::CompareSwap(memory) => self.access(value, memory),
            Op::Call {
                target,
                inputs,
                scalar_words,
            } => self.call(value, target, inputs, scalar_words),
            Op::Exact(access) => self.exact_access(value, access),
            Op::Marker(marker) => {
                self.push(Instruction::new(Kind::Marker(marker)));
                Source::OFF
            }
            Op::Special(special) => self.special(special, arguments),
            Op::Scalar(opcode) => {
                let source = self.source(arguments[0]);
                self.salu(opcode, [source])
            }
            Op::Register(register) => {
                let register = Source::Fixed(Operand::register(register, 1));
                self.salu(Opcode::s_mov_b32, [register])
            }
            Op::SetInactive => self.source(arguments[0]),
            Op::WholeWave => self.whole_wave(arguments[0]),
            Op::ReturnAddress => self.return_address,
            Op::SwapLanes(opcode, op_sel) => self.swap_lanes(value, opcode, op_sel),
            Op::Asm(index) => self.assembly(value, index),
            Op::Effect(opcode, immediate) => self.effect(opcode, immediate, arguments),
            Op::ReadIndexed | Op::WriteIndexed => self.indexed(node.op, arguments),
            Op::Cache(opcode, coherence) => self.control_caches(opcode, coherence),
            Op::MatrixOrDot(product) => self.product(product, arguments),
            op if op.crosses_lanes() => self.cross_lane(op, arguments),
            _ => self.arithmetic(value),
        }
    }

    fn class_of(&self, value: Value) -> RegClass {
        let is_scalar = self.uniformity.is_scalar(value) || self.lir[value].width == Width::Bool;
        if is_scalar {
            RegClass::Scalar
        } else {
            RegClass::Vector
        }
    }

    fn words_of(&self, value: Value) -> u8 {
        if self.lir[value].width == Width::Bool {
            self.machine.mask_words()
        } else {
            self.lir[value].width.words()
        }
    }

    /// Where a value is. This may emit instructions, so it must not come between a write of SCC and
    /// its reader.
    fn source(&mut self, value: Value) -> Source {
        let node = &self.lir[value];
        let words = self.words_of(value);
        match node.op {
            Op::Constant(truth) if node.width == Width::Bool => self.mask_constant(truth == 1),
            Op::Constant(bits) => Source::Constant { bits, words },
            Op::Undefined => Source::Undefined { words },
            Op::Frame(object) => {
                self.frame_address(self.out.frame_base(), self.frame_offsets[object])
            }
            Op::StackTop => self.frame_address(STACK_POINTER, 0),
            Op::LoopExitValue(_)
                if node.width == Width::Bool && self.uniformity.is_divergent(value) =>
            {
                self.valu(
                    Opcode::v_cmp_ne_u32,
                    &[Source::word(0), self.sources[value]],
                )
            }
            _ => self.sources[value],
        }
    }

    fn mask_constant(&self, truth: bool) -> Source {
        Source::Constant {
            bits: if truth {
                lir::low_mask(self.machine.wave_size)
            } else {
                0
            },
            words: self.machine.mask_words(),
        }
    }

    fn exec(&self) -> Source {
        Source::Fixed(self.machine.dialect().exec())
    }

    fn new_vreg(&mut self, class: RegClass, words: u8) -> mir::Slice {
        let vreg = self.out.vregs.push(VRegData { class, words });
        self.out.whole(vreg)
    }

    /// A vector comparison clears the bits of the inactive lanes.
    fn has_only_active_lanes(&self, mask: Source) -> bool {
        mask.slice()
            .is_some_and(|slice| self.compared_at[slice.vreg] == Some(self.exec_changes))
    }

    fn push(&mut self, instruction: Instruction) {
        match (&instruction.kind, &instruction.defs[..]) {
            (Kind::Machine(inst), [mask]) if inst.opcode.info().format == Format::Vopc => {
                self.compared_at[mask.vreg] = Some(self.exec_changes);
            }
            (Kind::Machine(inst), _)
                if inst.dst[0] == Operand::Off
                    && !inst
                        .opcode
                        .info()
                        .implicit_writes()
                        .contains(Implicit::EXEC) => {}
            (Kind::Collect(_), _) => {}
            _ => self.exec_changes += 1,
        }
        self.lds_is_open &= match instruction.kind {
            Kind::Machine(inst) => inst.dst[0] != wavekit_isa::Operand::M0,
            Kind::Collect(_) | Kind::Address { .. } => true,
            _ => false,
        };
        self.out.blocks[self.block].instructions.push(Instruction {
            location: self.location,
            ..instruction
        });
    }

    fn last(&mut self) -> &mut Instruction {
        self.out.blocks[self.block]
            .instructions
            .last_mut()
            .expect("an instruction was just emitted")
    }
}
