//! What has its operands in fixed registers: a function's start and return, calls, and inline
//! assembly.

use wavekit_isa::{Inst, Opcode, Operand, Register};

use super::Selector;
use crate::native::abi::{Input, Inputs, RETURN_ADDRESS, SCRATCH_RESOURCE, scalar_arguments};
use crate::native::lir::{self, AsmPlace, Op, Value};
use crate::native::machine::Machine;
use crate::native::mir::{Constraint, Def, Instruction, KernelSetup, Kind, RegClass, Source, Use};
use wavekit_ir::Global;

/// Not preserved by calls, and used only to pass `inreg` arguments.
const CALL_TARGET: Register = Register::sgpr(16);

/// The hardware fills the enabled ones of these in this order, after the scratch resource.
const USER_INPUTS: [Input; 4] = [
    Input::DispatchPointer,
    Input::QueuePointer,
    Input::Arguments,
    Input::DispatchId,
];
/// These follow the pair for setting up flat scratch.
const SYSTEM_INPUTS: [Input; 3] = [Input::GroupX, Input::GroupY, Input::GroupZ];

impl KernelSetup {
    fn registers(&self, inputs: &[Input], before: Option<Input>) -> u16 {
        let enabled = inputs
            .iter()
            .take_while(|&&input| Some(input) != before)
            .filter(|input| self.inputs.contains(input));
        enabled.map(|input| u16::from(input.words())).sum()
    }

    pub fn register_of(&self, machine: Machine, input: Input) -> Register {
        match input {
            Input::WorkItemX => Register::vgpr(0),
            Input::WorkItemY => Register::vgpr(1),
            Input::WorkItemZ => Register::vgpr(2),
            _ if input.is_group_id() => {
                Register::sgpr(self.user_sgprs + self.registers(&SYSTEM_INPUTS, Some(input)))
            }
            _ => Register::sgpr(
                first_user_input(machine) + self.registers(&USER_INPUTS, Some(input)),
            ),
        }
    }
}

fn first_user_input(machine: Machine) -> u16 {
    if machine.has_scratch_resource() {
        SCRATCH_RESOURCE.registers().end
    } else {
        0
    }
}

impl Selector<'_> {
    pub(super) fn kernel_setup(&self, needs_flat_scratch: bool) -> KernelSetup {
        let parameters = self.lir[lir::Function::ENTRY].parameters.iter();
        let machine = self.machine;
        let inputs = parameters.filter_map(|&value| {
            if let Op::Input(input) = self.lir[value].op {
                Some(input)
            } else {
                None
            }
        });
        let mut setup = KernelSetup {
            inputs: inputs.collect(),
            ..KernelSetup::default()
        };
        // Firmware that cannot preload leaves it to the kernel.
        let parameters = &self.lir[lir::Function::ENTRY].parameters;
        let is_preloaded = |&value: &Value| matches!(self.lir[value].op, Op::ScalarArgument(_));
        if parameters.iter().any(is_preloaded) && !setup.inputs.contains(&Input::Arguments) {
            setup.inputs.push(Input::Arguments);
        }
        setup.user_sgprs = first_user_input(machine) + setup.registers(&USER_INPUTS, None);
        if needs_flat_scratch
            && machine.has_scratch_resource()
            && machine.has(Opcode::flat_load_dword)
        {
            setup.flat_scratch_init = Some(Register::sgpr(setup.user_sgprs));
            setup.user_sgprs += 2;
        }
        let preloaded = self.lir[lir::Function::ENTRY].parameters.iter();
        let preloaded = preloaded.filter_map(|&value| match self.lir[value].op {
            Op::ScalarArgument(word) => Some(u16::from(word) + 1),
            _ => None,
        });
        setup.preloaded = setup.user_sgprs..setup.user_sgprs + preloaded.max().unwrap_or(0);
        setup.user_sgprs = setup.preloaded.end;
        let group_ids = setup.registers(&SYSTEM_INPUTS, None);
        if machine.needs_sixteen_sgprs() {
            setup.user_sgprs = 16 - group_ids;
        }
        setup.scratch_offset = setup.user_sgprs + group_ids;
        setup
    }

    /// Whether the hardware puts it in a part of a register.
    fn is_packed(&self, input: Input) -> bool {
        let has_more_axes = |setup: &KernelSetup| {
            setup
                .inputs
                .iter()
                .any(|&id| id.is_per_lane() && id != Input::WorkItemX)
        };
        match input.is_per_lane() {
            true => {
                self.machine.processor.has_packed_item_ids()
                    && self.out.kernel.as_ref().is_some_and(has_more_axes)
            }
            false => input.is_group_id() && self.machine.has_fixed_group_ids(),
        }
    }

    fn unpack(&mut self, input: Input, work_items: Source) -> Source {
        let in_trap_register =
            |index: u16| Source::Fixed(Operand::sgpr(Register::TTMP0.0 + index, 1));
        match input {
            Input::GroupX => self.salu(Opcode::s_mov_b32, [in_trap_register(9)]),
            Input::GroupY => self.salu(
                Opcode::s_and_b32,
                [in_trap_register(7), Source::word(0xffff)],
            ),
            Input::GroupZ => self.salu(Opcode::s_lshr_b32, [in_trap_register(7), Source::word(16)]),
            _ => {
                let start = Source::word(10 * (input as u32 - Input::WorkItemX as u32));
                self.valu(Opcode::v_bfe_u32, &[work_items, start, Source::word(10)])
            }
        }
    }

    fn define_in(
        &mut self,
        instruction: &mut Instruction,
        register: Register,
        words: u8,
    ) -> Source {
        let result = self.new_vreg(RegClass::of(register), words);
        instruction
            .defs
            .push(Def::new(result.vreg, Constraint::Fixed(register)));
        Source::VReg(result)
    }

    fn pass_in(&mut self, instruction: &mut Instruction, register: Register, source: Source) {
        if !matches!(source, Source::Undefined { .. }) {
            instruction.uses.push(Use::new(
                self.in_class(source, RegClass::of(register)),
                0,
                Constraint::Fixed(register),
            ));
        }
    }

    fn pass_words(&mut self, instruction: &mut Instruction, words: &[Value]) {
        for (index, &word) in words.iter().enumerate() {
            let source = self.source(word);
            self.pass_in(instruction, Register::vgpr(index as u16), source);
        }
    }

    pub(super) fn start(&mut self) {
        let mut start = Instruction::new(Kind::Start);
        let mut packed = Vec::new();
        for &value in &self.lir[lir::Function::ENTRY].parameters {
            let register = match (self.lir[value].op, &self.out.kernel) {
                (Op::Input(input), _) if self.is_packed(input) => {
                    packed.push((value, input));
                    continue;
                }
                (Op::Input(input), Some(setup)) => setup.register_of(self.machine, input),
                (Op::Input(input), None) => input.register_in_call(),
                (Op::Argument(index), _) => Register::vgpr(index.into()),
                (Op::ScalarArgument(word), Some(setup)) => {
                    Register::sgpr(setup.preloaded.start + u16::from(word))
                }
                (Op::ScalarArgument(index), None) => scalar_arguments(self.machine)
                    .nth(index.into())
                    .expect("lowering counted the registers"),
                (op, _) => unreachable!("{op:?} is not passed to a function"),
            };
            self.sources[value] = self.define_in(&mut start, register, self.words_of(value));
        }
        if self.out.kernel.is_none() {
            self.return_address = self.define_in(&mut start, RETURN_ADDRESS, 2);
        }
        let has_work_items = packed.iter().any(|(_, input)| input.is_per_lane());
        let work_items = if has_work_items {
            self.define_in(&mut start, Register::V0, 1)
        } else {
            Source::OFF
        };
        self.push(start);
        packed
            .into_iter()
            .for_each(|(value, input)| self.sources[value] = self.unpack(input, work_items));
    }

    pub(super) fn finish(&mut self, results: &[Value]) {
        if self.out.kernel.is_some() {
            self.emit(Inst::new(Opcode::s_endpgm, &[], &[]), &[], 0);
            self.last().has_effect = true;
            return;
        }
        let mut instruction = Instruction::new(Kind::Return);
        self.pass_in(&mut instruction, RETURN_ADDRESS, self.return_address);
        self.pass_words(&mut instruction, results);
        self.push(instruction);
    }

    pub(super) fn call(
        &mut self,
        value: Value,
        target: Option<Global>,
        inputs: Inputs,
        scalar_words: u8,
    ) -> Source {
        let (passed_on, words) = self.lir[value].arguments.split_at(inputs.iter().count());
        let (scalars, mut words) = words.split_at(scalar_words.into());
        let address = match target {
            Some(global) => self.address(global),
            None => self.source(
                *words
                    .split_off_last()
                    .expect("an indirect call has its target last"),
            ),
        };
        let callee = target.map(|global| &self.plan.module.globals[global]);
        let is_foreign = !callee.is_some_and(|callee| callee.is_defined() && callee.is_local());
        let mut call = Instruction::new(Kind::Call { is_foreign });
        let address = self.scalar(address);
        let place = if scalars.is_empty() {
            CALL_TARGET
        } else {
            RETURN_ADDRESS
        };
        self.pass_in(&mut call, place, address);
        for (register, &word) in scalar_arguments(self.machine).zip(scalars) {
            let source = self.source(word);
            self.pass_in(&mut call, register, source);
        }
        for (input, &value) in inputs.iter().zip(passed_on) {
            if input.is_group_id() && self.machine.has_fixed_group_ids() {
                continue;
            }
            let source = self.source(value);
            self.pass_in(&mut call, input.register_in_call(), source);
        }
        self.pass_words(&mut call, words);
        for index in 0..self.result_counts[value] {
            let result = self.define_in(&mut call, Register::vgpr(index.into()), 1);
            self.further_results.insert((value, index), result);
        }
        self.push(call);
        Source::OFF
    }

    pub(super) fn assembly(&mut self, value: Value, index: u32) -> Source {
        let assembly = &self.lir.assembly[index as usize];
        let mut instruction = Instruction::new(Kind::Asm(index));
        for (field, (&place, &argument)) in assembly
            .inputs
            .iter()
            .zip(&self.lir[value].arguments)
            .enumerate()
        {
            let class = assembly.class_of(place);
            let constraint = match place {
                AsmPlace::Immediate(_) | AsmPlace::Symbol(_) => continue,
                AsmPlace::Fixed(register) => Constraint::Fixed(register),
                AsmPlace::Tied(result) => Constraint::InResult { result, word: 0 },
                _ => Constraint::Any,
            };
            let source = self.source(argument);
            instruction
                .uses
                .push(Use::new(self.in_class(source, class), field, constraint));
        }
        let mut results = Vec::new();
        for output in &assembly.outputs {
            let constraint = match output.place {
                AsmPlace::Fixed(register) => Constraint::Fixed(register),
                _ if output.is_early => Constraint::Early,
                _ => Constraint::Any,
            };
            let result = self.new_vreg(assembly.class_of(output.place), output.words);
            instruction.defs.push(Def::new(result.vreg, constraint));
            results.push(Source::VReg(result));
        }
        self.push(instruction);
        for (position, mut result) in (0..).zip(results) {
            if self.is_in(result, RegClass::Accumulator) {
                result = self.vector(result);
            }
            self.further_results.insert((value, position), result);
        }
        Source::OFF
    }
}
