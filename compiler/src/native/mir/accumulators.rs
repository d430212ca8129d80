//! Moves the sums of matrix products from VGPRs to AGPRs.
//!
//! Only MFMA works on AGPRs. So a sum stays in them while it goes from product to product, round
//! loops too, and is copied out for any other use:
//!
//! ```text
//! %3:v4 = v_mfma %1, %2, %0           %3:a4 = v_mfma %1, %2, %0
//! %4:v1 = v_mul_f32 %3[0], %9         %5:v1 = collect %3[0]
//!                                     %4:v1 = v_mul_f32 %5, %9
//! ```

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{
    Block, Constraint, Def, EdgeKind, Function, Instruction, Kind, RegClass, Slice, Source, Use,
    VReg, VRegData,
};

type VRegs = PrimaryMap<VReg, VRegData>;

pub(crate) fn move_sums_to_accumulators(function: &mut Function) {
    mark_sums(function);
    mark_tuples(function);
    for block in function.blocks.keys() {
        copy_operands(function, block);
        sort_arguments(function, block);
    }
    let Function { blocks, vregs, .. } = function;
    for block in blocks.values_mut() {
        let parameters = &mut block.parameters[RegClass::Vector];
        let sums = parameters.extract_if(.., |parameter| is_sum(vregs, parameter.vreg));
        block.parameters[RegClass::Accumulator] = sums.collect();
    }
}

fn is_sum(vregs: &VRegs, vreg: VReg) -> bool {
    vregs[vreg].class == RegClass::Accumulator
}

/// Each argument that a block passes along a lane's edge, with its parameter.
fn passed(function: &Function, block: Block) -> impl Iterator<Item = (Source, VReg)> {
    let data = &function.blocks[block];
    let parameters = data.successors[EdgeKind::Lane]
        .iter()
        .flat_map(|&next| &function.blocks[next].parameters[RegClass::Vector]);
    let arguments = data.arguments[RegClass::Vector].iter().copied();
    arguments.zip(parameters.map(|parameter| parameter.vreg))
}

/// The results of products, their parts, and the parameters that get any of those.
fn mark_sums(function: &mut Function) {
    let mut followers = SecondaryMap::<VReg, Vec<VReg>>::new();
    let mut pending = Vec::new();
    for (block, data) in &function.blocks {
        for instruction in &data.instructions {
            let results = instruction.defs.iter().map(|def| def.vreg);
            if instruction.is_mfma() {
                pending.extend(results);
            } else if matches!(instruction.kind, Kind::Split) {
                followers[instruction.uses[0].slice.vreg].extend(results);
            }
        }
        for (argument, parameter) in passed(function, block) {
            if let Some(slice) = argument.slice() {
                followers[slice.vreg].push(parameter);
            }
        }
    }
    while let Some(vreg) = pending.pop() {
        function.vregs[vreg].class = RegClass::Accumulator;
        pending.append(&mut followers[vreg]);
    }
}

/// A tuple that is put together to become a sum may as well start in AGPRs.
fn mark_tuples(function: &mut Function) {
    let mut is_wanted = SecondaryMap::<VReg, bool>::new();
    for (block, data) in &function.blocks {
        for instruction in data.instructions.iter().filter(|inst| inst.is_mfma()) {
            for addend in instruction.uses.iter().filter(|used| is_tied(used)) {
                is_wanted[addend.slice.vreg] = true;
            }
        }
        for (argument, parameter) in passed(function, block) {
            if let Some(slice) = argument.slice() {
                is_wanted[slice.vreg] |= is_sum(&function.vregs, parameter);
            }
        }
    }
    let instructions = function.blocks.values().flat_map(|data| &data.instructions);
    // The parts of a tuple lie within it, so one that is split stays where it is.
    for split in instructions.clone() {
        if matches!(split.kind, Kind::Split) {
            is_wanted[split.uses[0].slice.vreg] = false;
        }
    }
    for instruction in instructions {
        if let (Kind::Collect(_), [tuple]) = (&instruction.kind, &instruction.defs[..])
            && is_wanted[tuple.vreg]
        {
            function.vregs[tuple.vreg].class = RegClass::Accumulator;
        }
    }
}

fn is_tied(used: &Use) -> bool {
    matches!(used.constraint, Constraint::InResult { .. })
}

/// Makes `slice` stand for a copy of itself in `class`, and returns the instruction for that.
fn copy_to(vregs: &mut VRegs, slice: &mut Slice, class: RegClass) -> Instruction {
    let words = slice.words;
    let vreg = vregs.push(VRegData { class, words });
    let mut copy = Instruction::new(Kind::Collect(Default::default()));
    copy.defs.push(Def::new(vreg, Constraint::Any));
    copy.uses.push(Use::new(*slice, 0, Constraint::Any));
    *slice = Slice {
        vreg,
        offset: 0,
        words,
    };
    copy
}

/// Copies each operand that is now in the wrong file.
fn copy_operands(function: &mut Function, block: Block) {
    let vregs = &mut function.vregs;
    let mut copies = Vec::new();
    for (index, instruction) in function.blocks[block].instructions.iter_mut().enumerate() {
        let is_mfma = instruction.is_mfma();
        for used in &mut instruction.uses {
            let class = vregs[used.slice.vreg].class;
            let wanted = match instruction.kind {
                _ if matches!(class, RegClass::Scalar | RegClass::WholeWave) => continue,
                Kind::Split => continue,
                // It copies between files by itself.
                Kind::Collect(_) => {
                    used.constraint = if class == vregs[instruction.defs[0].vreg].class {
                        let word = used.field;
                        Constraint::InResult { result: 0, word }
                    } else {
                        Constraint::Any
                    };
                    continue;
                }
                Kind::Asm(asm) => {
                    let assembly = &function.assembly[asm as usize];
                    assembly.class_of(assembly.inputs[usize::from(used.field)])
                }
                _ if is_mfma && is_tied(used) => RegClass::Accumulator,
                _ => RegClass::Vector,
            };
            if class != wanted {
                let mut copy = copy_to(vregs, &mut used.slice, wanted);
                copy.location = instruction.location;
                copies.push((index, copy));
            }
        }
    }
    function.blocks[block].insert_all(copies);
}

/// Lists each argument with the class of its parameter.
fn sort_arguments(function: &mut Function, block: Block) {
    let passed: Vec<_> = passed(function, block).collect();
    let data = &mut function.blocks[block];
    data.arguments[RegClass::Vector].clear();
    for (mut argument, parameter) in passed {
        let class = function.vregs[parameter].class;
        if let Source::VReg(slice) = &mut argument
            && function.vregs[slice.vreg].class != class
        {
            data.instructions
                .push(copy_to(&mut function.vregs, slice, class));
        }
        data.arguments[class].push(argument);
    }
}
