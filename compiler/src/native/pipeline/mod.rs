//! The passes, in order. To add one, add it to a list here and give it a file in
//! `compiler/tests/passes`.

mod file_tests;
mod pass;
mod runner;
mod units;

pub use self::file_tests::{reprint_lir, show_pass};
use self::pass::{Form, Pass};
pub use self::pass::{Necessity, PassInfo};
pub use self::runner::{PassRunner, passes};
pub(crate) use self::units::{FunctionUnit, ModuleUnit};
use super::compiled::Registers;
use super::{emit, isel, mir, opt, refusals, regalloc};
use crate::module_passes::{constructors, enqueue, printf};
use wavekit_ir::error::Result;

type ModulePass = Pass<fn(&mut ModuleUnit) -> Result<()>>;
type FunctionPass = Pass<fn(&mut FunctionUnit) -> Result<()>>;

const MODULE_PASSES: &[ModulePass] = &[
    Pass {
        info: PassInfo::required(
            "check-module",
            Form::Module,
            "Refuses attributes that we cannot obey",
        ),
        run: |unit| refusals::check(unit.module, unit.machine),
    },
    Pass {
        info: PassInfo::required(
            "printf",
            Form::Module,
            "Turns OpenCL's printf into stores to its buffer",
        ),
        run: |unit| printf::lower(unit.module),
    },
    Pass {
        info: PassInfo::required(
            "link-own-library",
            Form::Module,
            "Supplies what is used of our device library",
        ),
        run: |unit| unit.link_own_library(),
    },
    Pass {
        info: PassInfo::required(
            "constructors",
            Form::Module,
            "Makes the kernels that run global constructors",
        ),
        run: |unit| constructors::lower_constructors(unit.module),
    },
    Pass {
        info: PassInfo::required(
            "link-rocm-libraries",
            Form::Module,
            "Supplies what is used of ROCm's libraries",
        ),
        run: |unit| unit.link_rocm_libraries(),
    },
    Pass {
        info: PassInfo::required("verify-module", Form::Module, "Refuses invalid IR")
            .leaving(Form::ValidModule),
        run: |unit| wavekit_ir::verify(unit.module),
    },
    Pass {
        info: PassInfo::required(
            "enqueue",
            Form::ValidModule,
            "Gives each enqueued block a runtime handle",
        ),
        run: |unit| {
            enqueue::lower_enqueued_blocks(unit.module);
            Ok(())
        },
    },
];

const FUNCTION_PASSES: &[FunctionPass] = &[
    Pass {
        info: PassInfo::required(
            "lower",
            Form::ValidModule,
            "Inlines, and turns every type and operation into ones on words",
        )
        .leaving(Form::Lir),
        run: |unit| unit.lower(),
    },
    Pass {
        info: PassInfo::required(
            "clean-up",
            Form::Lir,
            "Removes dead blocks, dead nodes and needless jumps",
        )
        .leaving(Form::OrderedLir),
        run: |unit| {
            opt::clean_up(&mut unit.lir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "promote-frame-objects",
            Form::OrderedLir,
            "Moves local variables into registers",
        ),
        run: |unit| {
            unit.promote_frame_objects();
            Ok(())
        },
    },
    Pass {
        info: PassInfo::thorough(
            "if-convert",
            Form::OrderedLir,
            "Turns small branches into selects",
        ),
        run: |unit| {
            opt::convert_ifs(&mut unit.lir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::thorough(
            "reduce-strength",
            Form::OrderedLir,
            "Steps the addresses in a loop, and no longer works each out",
        ),
        run: |unit| {
            opt::reduce_strength(&mut unit.lir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::thorough("unroll", Form::OrderedLir, "Unrolls counted loops"),
        run: |unit| {
            if opt::unroll(&mut unit.lir) {
                unit.promote_frame_objects();
            }
            Ok(())
        },
    },
    Pass {
        info: PassInfo::thorough(
            "forward-memory",
            Form::OrderedLir,
            "Removes loads and stores that another makes needless",
        ),
        run: |unit| {
            opt::forward_memory(&mut unit.lir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "find-invariant-loads",
            Form::OrderedLir,
            "Marks a kernel's loads that no store can precede",
        ),
        run: |unit| {
            if unit.source.is_kernel {
                opt::find_invariant_loads(&mut unit.lir);
            }
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "merge-accesses",
            Form::OrderedLir,
            "Joins neighbouring loads, and stores",
        ),
        run: |unit| {
            opt::merge_accesses(&mut unit.lir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "merge-parameters",
            Form::OrderedLir,
            "Passes each matrix sum from block to block as one tuple",
        ),
        run: |unit| {
            opt::merge_parameters(&mut unit.lir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "simplify",
            Form::OrderedLir,
            "Folds, and drops the work on bits that nothing needs",
        ),
        run: |unit| {
            opt::simplify(&mut unit.lir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::required(
            "check-support",
            Form::OrderedLir,
            "Refuses operations that the processor lacks",
        ),
        run: |unit| {
            isel::check_support(&unit.lir)?;
            isel::check_whole_wave_code(&unit.lir)
        },
    },
    Pass {
        info: PassInfo::required(
            "canonicalize-loops",
            Form::OrderedLir,
            "Gives each loop one header, preheader and latch",
        )
        .leaving(Form::LirWithLoops),
        run: |unit| unit.canonicalize_loops(),
    },
    Pass {
        info: PassInfo::optimisation(
            "licm",
            Form::LirWithLoops,
            "Moves invariant work out of loops",
        ),
        run: |unit| {
            opt::hoist_invariants(&mut unit.lir, &unit.loops);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::required(
            "uniformity",
            Form::LirWithLoops,
            "Finds the values that are the same in all lanes",
        )
        .leaving(Form::LirWithUniformity),
        run: |unit| unit.analyze_uniformity(),
    },
    Pass {
        info: PassInfo::required(
            "waterfall",
            Form::LirWithUniformity,
            "Loops over the values of an operand that must be uniform",
        ),
        run: |unit| {
            if opt::loop_over_divergent_operands(&mut unit.lir, &unit.uniformity) {
                unit.canonicalize_loops()?;
                unit.analyze_uniformity()?;
            }
            Ok(())
        },
    },
    Pass {
        info: PassInfo::skippable(
            "merge-scalar-loads",
            Form::LirWithUniformity,
            "Joins neighbouring scalar loads",
        ),
        run: |unit| {
            opt::merge_scalar_loads(&mut unit.lir, &unit.uniformity);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::required(
            "combine",
            Form::LirWithUniformity,
            "Chooses vector instructions, fusing operations where it can",
        ),
        run: |unit| {
            isel::combine(&mut unit.lir, &unit.uniformity);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "schedule",
            Form::LirWithUniformity,
            "Orders each block for few registers",
        ),
        run: |unit| {
            let budget = unit.vgpr_budget();
            unit.spare_vgprs = Some(opt::schedule(
                &mut unit.lir,
                &unit.loops,
                &unit.uniformity,
                budget,
            ));
            Ok(())
        },
    },
    Pass {
        info: PassInfo::required(
            "wait-for-scalar-loads",
            Form::LirWithUniformity,
            "Keeps stores from overtaking scalar loads",
        ),
        run: |unit| {
            opt::wait_for_scalar_loads(&mut unit.lir, &unit.uniformity);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::required(
            "isel",
            Form::LirWithUniformity,
            "Selects instructions, and writes the wave's own control flow",
        )
        .leaving(Form::Mir),
        run: |unit| {
            let lir = std::mem::take(&mut unit.lir);
            unit.mir = isel::select(
                unit.plan,
                unit.global,
                lir,
                &unit.loops,
                &unit.uniformity,
                unit.spare_vgprs,
            );
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "fold-dpp",
            Form::Mir,
            "Lets an instruction fetch from another lane by itself",
        ),
        run: |unit| {
            mir::fold_dpp(&mut unit.mir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::skippable(
            "dead-code",
            Form::Mir,
            "Removes instructions whose results are unused",
        ),
        run: |unit| {
            mir::remove_dead_code(&mut unit.mir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::skippable(
            "split-tuples",
            Form::Mir,
            "Lets each part of a tuple die after its own last use",
        ),
        run: |unit| {
            mir::split_tuples(&mut unit.mir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::skippable(
            "read-parts-from-tuples",
            Form::Mir,
            "Saves the copy of a value that goes into a tuple",
        ),
        run: |unit| {
            mir::read_parts_from_tuples(&mut unit.mir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::required(
            "use-accumulators",
            Form::Mir,
            "Keeps the sums of matrix products in AGPRs, where it must or where that pays",
        ),
        run: |unit| {
            let budget = unit.plan.info[unit.global].budget;
            if regalloc::needs_accumulators(&mut unit.mir, budget) {
                mir::move_sums_to_accumulators(&mut unit.mir);
            }
            Ok(())
        },
    },
    Pass {
        info: PassInfo::thorough(
            "hide-latency",
            Form::Mir,
            "Starts loads early, and fills stalls with other work",
        ),
        run: |unit| {
            mir::schedule(&mut unit.mir, unit.plan.info[unit.global].budget);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "obey-hints",
            Form::Mir,
            "Orders instructions as `sched_group_barrier` and `iglp_opt` ask",
        ),
        run: |unit| {
            mir::obey_hints(&mut unit.mir);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::required(
            "regalloc",
            Form::Mir,
            "Allocates SGPRs, AGPRs and VGPRs, spilling on the way",
        )
        .leaving(Form::AllocatedMir),
        run: |unit| unit.allocate_registers(),
    },
    Pass {
        info: PassInfo::required(
            "expand",
            Form::AllocatedMir,
            "Writes copies, spills, calls and the frame as instructions",
        )
        .leaving(Form::Asm),
        run: |unit| unit.expand(),
    },
    Pass {
        info: PassInfo::skippable(
            "simplify-branches",
            Form::Asm,
            "Removes needless branches and writes to EXEC",
        ),
        run: |unit| {
            emit::simplify_branches(&mut unit.asm);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::required(
            "move-shift-amounts",
            Form::Asm,
            "Works around a fault of 64-bit shifts",
        ),
        run: |unit| {
            emit::move_shift_amounts(&mut unit.asm);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::required(
            "insert-waits",
            Form::Asm,
            "Waits for each load before its result is used",
        )
        .leaving(Form::AsmWithWaits),
        run: |unit| {
            emit::insert_waits(&mut unit.asm, unit.source.is_kernel);
            Ok(())
        },
    },
    // This comes before `vopd`, whose pairs hide their second halves.
    Pass {
        info: PassInfo::required(
            "count-registers",
            Form::AsmWithWaits,
            "Finds the highest register of each class",
        ),
        run: |unit| {
            unit.registers = Some(Registers::used_by(&unit.asm));
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "vopd",
            Form::AsmWithWaits,
            "Pairs vector instructions that can issue together",
        ),
        run: |unit| {
            emit::pair_instructions(&mut unit.asm);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "release-vgprs",
            Form::AsmWithWaits,
            "Gives up a kernel's VGPRs while its last stores complete",
        ),
        run: |unit| {
            if let Some(registers) = unit.registers.filter(|_| unit.mir.is_lone_kernel()) {
                emit::release_vgprs(&mut unit.asm, registers.vgprs);
            }
            Ok(())
        },
    },
    // No later pass may remove or move an instruction, since that could reopen a hazard.
    Pass {
        info: PassInfo::required(
            "hazards",
            Form::AsmWithWaits,
            "Inserts the nops and waits that the hardware needs",
        ),
        run: |unit| {
            emit::cure_hazards(
                &mut unit.asm,
                unit.plan.options.target,
                unit.source.is_kernel,
            );
            Ok(())
        },
    },
    Pass {
        info: PassInfo::thorough(
            "clauses",
            Form::AsmWithWaits,
            "Marks runs of loads that are to be issued together",
        ),
        run: |unit| {
            emit::form_clauses(&mut unit.asm);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::optimisation(
            "delay-alu",
            Form::AsmWithWaits,
            "Tells the hardware which results an instruction waits for",
        ),
        run: |unit| {
            emit::insert_delays(&mut unit.asm);
            Ok(())
        },
    },
    Pass {
        info: PassInfo::required(
            "preload-header",
            Form::AsmWithWaits,
            "Loads preloaded arguments for firmware that does not",
        ),
        run: |unit| {
            if let Some(setup) = &unit.mir.kernel {
                emit::add_preload_header(&mut unit.asm, setup);
            }
            Ok(())
        },
    },
];
