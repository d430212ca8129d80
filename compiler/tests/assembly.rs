//! The assembler against llvm-mc, on what clang writes and on what people do.

use std::collections::BTreeSet;

use wavekit_compiler::{Language, Options, Source, compile};
use wavekit_formats::Object;
use wavekit_formats::object::{Binding, Place, SymbolId, SymbolKind};
use wavekit_isa::Processor;
use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS, LLVM_DWARFDUMP, LLVM_MC, LLVM_MC_22, Random, Scratch, Suite,
    Tool, run, run_with_input, tests,
};

const BY_HAND: &str = include_str!("assembly/by-hand.s");
const MACROS: &str = include_str!("assembly/macros.s");
const PROGRAM: &str = include_str!("assembly/program.cl");
const LINKAGE: &str = include_str!("assembly/linkage.ll");
const LONG_INSTRUCTIONS: &str = "v_add3_u32 v0, far@abs32@lo, v1, v2
v_add_nc_u32_e64 v0, v1, far@abs32@hi
v_mov_b32 v0, \"a-b\"@abs32@lo
";

fn main() {
    let mut suite = Suite::default();
    tests!(suite, []: mistakes_have_a_place, line_ends_do_not_matter, damaged_text_does_not_panic);
    suite.test("by hand", &[LLVM_MC], || compare(LLVM_MC, BY_HAND));
    suite.test("macros", &[LLVM_MC_22], || {
        compare_on(Processor::GFX942, LLVM_MC_22, MACROS)
    });
    tests!(suite, []: included_files_are_found_and_named, later_llvm_is_read);
    suite.test("symbols in long instructions", &[LLVM_MC], || {
        compare_on(Processor::GFX1100, LLVM_MC, LONG_INSTRUCTIONS)
    });
    tests!(suite, [LLVM_MC_22]: descriptors_agree_with_llvm, operands_and_directives_take_the_same_expressions);
    tests!(suite, [LLVM_DWARFDUMP]: files_keep_their_numbers);
    for (clang, llvm_mc) in [(CLANG, LLVM_MC), (CLANG_22, LLVM_MC_22)] {
        for (language, source, flags) in [
            ("cl", PROGRAM, "-O0"),
            ("cl", PROGRAM, "-O2 -g"),
            ("cl", PROGRAM, "-O2 -gdwarf-4 -mcode-object-version=4"),
            ("ir", LINKAGE, "-O1"),
        ] {
            let judges = [clang, llvm_mc, DEVICE_LIBS, LLVM_DWARFDUMP];
            suite.test(
                format!("{} {language} {flags}", clang.name),
                &judges,
                move || {
                    let mut command = clang.command();
                    command.args([
                        "--target=amdgcn-amd-amdhsa",
                        "-mcpu=gfx900",
                        "-cl-std=CL2.0",
                        "-S",
                        "-o-",
                        "-x",
                        language,
                        "-",
                    ]);
                    command.arg("-mcode-object-version=5");
                    command
                        .arg(format!(
                            "--rocm-device-lib-path={}",
                            DEVICE_LIBS.path().display()
                        ))
                        .args(flags.split(' '));
                    compare(llvm_mc, &run_with_input(&mut command, source.as_bytes()));
                },
            );
        }
    }
    suite.run();
}

fn operands_and_directives_take_the_same_expressions() {
    let expressions = [
        "(2 == 2) & 1",
        "max(1, 2)",
        "or(1, 0x100, known)",
        "alignto(known, 16)",
        "1 + 2 * 3 | 8",
        "known < 3 || !0",
        "known != 5 && 1",
        "-(known >= 5) << 10",
        "~known % 4",
        "!known",
        "max(later, 1000) - known",
        "(end - start) >> 2",
    ];
    let uses: String = expressions
        .map(|text| format!(".long {text}\ns_mov_b32 s0, {text}\n"))
        .concat();
    compare(
        LLVM_MC_22,
        &format!(
            ".amdhsa_code_object_version 5\n.set known, 5\nstart:\n{uses}end:\n.set later, 2000\n"
        ),
    );
}

/// Even where a number is left out, or names the same file as another.
fn files_keep_their_numbers() {
    let scratch = Scratch::default();
    let files = ".file 1 \"d\" \"a.c\"\n.file 4 \"d\" \"a.c\"\n.file 5 \"b\\0.c\"\n";
    scratch.write(
        "k.o",
        assemble(&format!("{files}.loc 5 7 3\ns_nop 0\n")).unwrap(),
    );
    let dump = run(LLVM_DWARFDUMP
        .command()
        .arg("--debug-line")
        .arg(scratch.path("k.o")));
    let names: Vec<&str> = dump
        .lines()
        .filter_map(|line| line.trim().strip_prefix("name: "))
        .collect();
    assert_eq!(
        names,
        [r#""a.c""#, r#"".""#, r#"".""#, r#""a.c""#, r#""b\\0.c""#]
    );
    let first_row = dump.lines().find(|line| line.starts_with("0x")).unwrap();
    assert_eq!(
        first_row.split_whitespace().collect::<Vec<_>>()[1..4],
        ["7", "3", "5"]
    );
}

fn descriptors_agree_with_llvm() {
    let block = |directives: &str| {
        let lines: String = directives
            .split(", ")
            .map(|directive| format!(".amdhsa_{directive}\n"))
            .collect();
        format!(
            ".amdhsa_code_object_version 5\n.text\n.globl k\n.p2align 8\n.type k,@function\nk: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n{lines}.end_amdhsa_kernel\n"
        )
    };
    let few = "next_free_sgpr 1, next_free_vgpr 1";
    let preloads = format!(
        "{few}, accum_offset 4, user_sgpr_kernarg_segment_ptr 1, user_sgpr_kernarg_preload_length"
    );
    compare_on(
        Processor::GFX942,
        LLVM_MC_22,
        &block(&format!("{preloads} 12")),
    );
    // Forward progress is on unless it is turned off.
    for processor in [Processor::GFX1010, Processor::GFX1100, Processor::GFX1200] {
        compare_on(processor, LLVM_MC_22, &block(few));
        compare_on(
            processor,
            LLVM_MC_22,
            &block(&format!("{few}, forward_progress 0")),
        );
    }
    for (processor, directives, cause) in [
        (Processor::GFX942, format!("{preloads} 30"), "32 user SGPRs"),
        (
            Processor::GFX942,
            format!("{preloads} 4, kernarg_size 8"),
            "end at byte 16",
        ),
        (
            Processor::GFX90A,
            format!("{few}, accum_offset 8"),
            "only 4 VGPRs",
        ),
        (
            Processor::GFX802,
            "next_free_sgpr 100, next_free_vgpr 1".to_owned(),
            "gfx802 has 96",
        ),
        (
            Processor::GFX1030,
            format!("{few}, wavefront_size32 1, shared_vgpr_count 2"),
            "waves of 64",
        ),
    ] {
        let error = assemble_for(processor, &block(&directives)).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

fn assemble(text: &str) -> Result<Vec<u8>, String> {
    assemble_for(Processor::GFX900, text)
}

fn assemble_for(processor: Processor, text: &str) -> Result<Vec<u8>, String> {
    let source = Source::new("k.s", Language::Assembly, text).map_err(|error| error.to_string())?;
    compile(&source, &Options::new(processor.into()))
        .map(|output| output.bytes)
        .map_err(|error| error.to_string())
}

fn compare(llvm_mc: Tool, text: &str) {
    compare_on(Processor::GFX900, llvm_mc, text)
}

fn compare_on(processor: Processor, llvm_mc: Tool, text: &str) {
    let scratch = Scratch::default();
    let ours = assemble_for(processor, text).unwrap_or_else(|error| panic!("{error}"));
    let flags = [
        "-triple=amdgcn-amd-amdhsa",
        &format!("-mcpu={processor}"),
        "-filetype=obj",
        "-o",
    ];
    run_with_input(
        llvm_mc.command().args(flags).arg(scratch.path("theirs.o")),
        text.as_bytes(),
    );
    let theirs = scratch.read("theirs.o");

    let [ours_read, theirs_read] = [&ours, &theirs].map(|bytes| Object::parse(bytes).unwrap());
    let [our_facts, their_facts] = [&ours_read, &theirs_read].map(facts);
    let differences: Vec<_> = our_facts
        .symmetric_difference(&their_facts)
        .map(|fact| (our_facts.contains(fact), fact))
        .collect();
    assert!(
        differences.is_empty(),
        "true is ours alone, false is theirs: {differences:#?}"
    );
    assert_eq!(ours_read.metadata, theirs_read.metadata);

    if text.contains("\t.loc\t") {
        scratch.write("ours.o", ours);
        assert_eq!(
            line_rows(&scratch, "ours.o"),
            line_rows(&scratch, "theirs.o")
        );
        run(LLVM_DWARFDUMP
            .command()
            .arg("--verify")
            .arg(scratch.path("ours.o")));
    }
}

/// Everything that an object says, apart from its order and from how its line table is encoded.
fn facts(object: &Object) -> BTreeSet<String> {
    let place = |symbol: SymbolId, addend: i64| match object[symbol].place {
        Place::Section { section, offset } => {
            format!("{}+{}", object[section].name, offset as i64 + addend)
        }
        place => format!("{place:?}+{addend}"),
    };
    let mut facts = BTreeSet::from([format!("{} {}", object.target, object.version)]);
    let is_compared =
        |name: &str| !matches!(name, ".debug_line" | ".debug_line_str" | ".debug_frame");
    for section in object
        .sections
        .iter()
        .filter(|section| is_compared(&section.name))
    {
        facts.insert(format!(
            "{} {:?} size {} align {}",
            section.name,
            section.kind,
            section.size(),
            section.align
        ));
        facts.extend(
            section
                .data
                .chunks(16)
                .enumerate()
                .map(|(row, bytes)| format!("{} {row}: {bytes:02x?}", section.name)),
        );
        facts.extend(section.relocations.iter().map(|relocation| {
            let target = match &object[relocation.symbol] {
                symbol if symbol.binding == Binding::Local => {
                    place(relocation.symbol, relocation.addend)
                }
                symbol => format!("{}+{}", symbol.name, relocation.addend),
            };
            format!(
                "{}+{} {} {target}",
                section.name, relocation.offset, relocation.kind
            )
        }));
    }
    for (id, symbol) in (0..).map(SymbolId).zip(&object.symbols) {
        let is_named = !matches!(symbol.kind, SymbolKind::Section | SymbolKind::File)
            && !symbol.name.starts_with(".L");
        if is_named && !symbol.name.starts_with(".amdgcn.") {
            let name = &symbol.name;
            let size = symbol.size;
            let kind = symbol.kind;
            facts.insert(format!(
                "{name} {} {size} {kind:?} {:?} {:?}",
                place(id, 0),
                symbol.binding,
                symbol.visibility
            ));
        }
    }
    facts.extend(object.groups.iter().flat_map(|group| {
        group.sections.iter().map(|&section| {
            format!(
                "group {} has {}",
                object[group.signature].name, object[section].name
            )
        })
    }));
    facts
}

fn line_rows(scratch: &Scratch, name: &str) -> Vec<String> {
    let dump = run(LLVM_DWARFDUMP
        .command()
        .arg("--debug-line")
        .arg(scratch.path(name)));
    let is_wanted = |line: &&str| line.starts_with("0x") || line.trim_start().starts_with("name:");
    let rows: Vec<String> = dump.lines().filter(is_wanted).map(String::from).collect();
    assert!(rows.len() > 10);
    rows
}

fn mistakes_have_a_place() {
    for (text, start) in [
        (
            "s_nop 0\n  v_add_f33 v0, v1, v2",
            "k.s:2:3: unknown instruction",
        ),
        ("a:\na:", "k.s:2:1: `a` is already defined"),
        ("s_branch nowhere", "k.s:1:10: `nowhere` is not defined"),
        (
            "s_branch far\n.zero 200000\nfar:",
            "k.s:1:10: a branch cannot go",
        ),
        (".byte 256", "k.s:1:7: 256 does not fit"),
        (".set a, b\n.set b, a", "k.s:1:9: `b` is defined by itself"),
        (".long 1/0", "k.s:1:8: division by zero"),
        (".zero 1 << 60", "k.s:1:1: the object would be larger"),
        (".bss\n.byte 1", "k.s:2:7: `.bss` can hold only zeros"),
        (
            ".symver a, b",
            "k.s:1:1: the directive `.symver` is not supported",
        ),
        (".macro m", "k.s:1:1: `.endm` is missing"),
        ("s_nop 0\n.if 1", "k.s:2:1: `.endif` is missing"),
        (".if 0\n.else\n.else", "k.s:3:1: `.else` cannot follow"),
        (
            ".if later\n.endif\nlater = 1",
            "k.s:1:5: `later` must be defined before this",
        ),
        (
            ".macro m a:req\n.endm\nm",
            "k.s:3:1: the macro `m` needs a value for `a`",
        ),
        (
            ".macro m a\n.endm\nm 1 2",
            "k.s:3:5: the macro `m` has only 1",
        ),
        (
            ".macro m a\n.rept 2\n\n s_mov_b32 \\a, 0\n.endr\n.endm\nm s0\nm v0",
            "k.s:4:12: the result of s_mov_b32 must be an SGPR (in the macro `m`, used at k.s:8)",
        ),
        (
            ".macro m\nm\n.endm\nm",
            "k.s:2:1: macros, repeats and included files may nest 100",
        ),
        (
            ".rept 1 << 40\n.endr",
            "k.s:1:1: macros, repeats and included files may add up to 256 MiB",
        ),
        (".if 1\n.error \"too big\"\n.endif", "k.s:2:1: too big"),
        (
            ".reloc 2, R_AMDGPU_ABS32, a\ns_nop 0",
            "k.s:1:8: this lies outside",
        ),
        (".long a@rel64", "k.s:1:7: R_AMDGPU_REL64 fills 8 bytes"),
        (
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"",
            "k.s:1:16: this file is for gfx906, not gfx900",
        ),
        (
            ".rodata\n.amdhsa_kernel k\n.end_amdhsa_kernel",
            "k.s:3:1: `.amdhsa_next_free_vgpr` is missing",
        ),
        (
            ".amdgpu_metadata\na: [\n",
            "k.s:1:1: `.end_amdgpu_metadata` is missing",
        ),
        (
            ".amdgpu_metadata\na: 1\nb: *c\n.end_amdgpu_metadata",
            "k.s:3:4: bad metadata",
        ),
        (".long 1.5", "k.s:1:7: expected an integer"),
        ("s_mov_b32 s0, 1.5 * 2", "k.s:1:19: this needs integers"),
        (
            "s_mov_b32 s0, 2 * a@abs32@lo",
            "k.s:1:15: only a number can be added",
        ),
        ("s_nop 0 /* open", "k.s:1:9: this comment never ends"),
        (
            &format!(".long {}", "(".repeat(100_000)),
            "k.s:1:264: expressions may nest",
        ),
    ] {
        let message = assemble(text).unwrap_err();
        assert!(message.starts_with(start), "{message}");
    }
}

fn included_files_are_found_and_named() {
    let scratch = Scratch::default();
    for folder in ["parts", "library"] {
        std::fs::create_dir(scratch.path(folder)).unwrap();
    }
    scratch.write(
        "parts/outer.inc",
        ".include \"inner.inc\"\n.include \"far.inc\"\n",
    );
    scratch.write(
        "parts/inner.inc",
        "\n.macro clear r\n  v_mov_b32 \\r, ZERO\n.endm\n",
    );
    scratch.write("library/far.inc", "ZERO = 0\n.warning \"old\"\n");
    let mut options = Options::new(Processor::GFX900.into());
    options.include_folders.push(scratch.path("library"));
    let compile_with = |line: &str| {
        scratch.write("k.s", format!(".include \"parts/outer.inc\"\n{line}\n"));
        compile(&Source::read(scratch.path("k.s")).unwrap(), &options)
    };
    let output = compile_with("clear v3").unwrap();
    assert_eq!(output.bytes, assemble("ZERO = 0\nv_mov_b32 v3, 0").unwrap());
    assert!(
        output.warnings.contains("far.inc:2:1: old"),
        "{}",
        output.warnings
    );
    for (line, parts) in [
        ("clear s3", ["inner.inc:3:13: ", "k.s:2)"]),
        (
            ".include \"k.s\"",
            ["inner.inc:2:1: the macro `clear` is already", "included at"],
        ),
        (
            ".include \"parts\"",
            ["k.s:2:10: ", "there is no file `parts`"],
        ),
    ] {
        let message = compile_with(line).unwrap_err().to_string();
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

/// What LLVM 23 and 24 write means the same as the older text beside it.
fn later_llvm_is_read() {
    let file = |target: &str, frame: &str, prefetch: &str| {
        let text = format!(
            ".amdgcn_target \"{target}\"\nk:\n{frame}\n.fill 65, 4, 0\n.Lend:\n.rodata\n.amdhsa_kernel k\n\
             .amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.amdhsa_inst_pref_size {prefetch}\n.end_amdhsa_kernel"
        );
        assemble_for(Processor::GFX1201, &text).unwrap()
    };
    assert_eq!(
        file(
            "amdgpu12.01-amd-amdhsa-unknown-gfx1201",
            ".cfi_startproc\n.cfi_undefined 16\n.cfi_llvm_register_pair 16, 62, 32, 63, 32\n.cfi_endproc",
            "((instprefsize(.Lend-k)<<4)&4080)>>4"
        ),
        file("amdgcn-amd-amdhsa--gfx1201", "", "3")
    );
}

fn line_ends_do_not_matter() {
    assert_eq!(
        assemble(&format!("\u{feff}{}", BY_HAND.replace('\n', "\r\n"))).unwrap(),
        assemble(BY_HAND).unwrap()
    );
}

fn damaged_text_does_not_panic() {
    let mut random = Random(3);
    let lines: Vec<&str> = BY_HAND.lines().chain(MACROS.lines()).collect();
    let mut accepted = 0;
    for _ in 0..2000 {
        accepted += usize::from(
            assemble(&String::from_utf8_lossy(&random.damage(BY_HAND.as_bytes()))).is_ok(),
        );
        let shuffled: Vec<&str> = (0..6).map(|_| lines[random.below(lines.len())]).collect();
        accepted += usize::from(assemble(&shuffled.join("\n")).is_ok());
    }
    assert!((100..3900).contains(&accepted), "{accepted} were accepted");
}
