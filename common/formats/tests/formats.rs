//! Each format against LLVM's reader or writer of it.

use wavekit_formats::fat::{self, bundle};
use wavekit_formats::metadata::{Argument, Kernel, Value, ValueKind};
use wavekit_formats::object::{Binding, Group, Place, SectionKind, Symbol, SymbolKind};
use wavekit_formats::{CodeObject, FormatError, KernelDescriptor, Metadata, Object};
use wavekit_isa::{CodeObjectVersion, Processor, Target};
use wavekit_testkit::{
    LD_LLD, LLC, LLC_22, LLVM_MC, LLVM_READELF, OFFLOAD_BUNDLER, Random, Scratch, Suite, Tool, run,
    run_with_input, tests,
};

fn main() {
    let mut suite = Suite::default();
    tests!(suite, []: objects_round_trip, metadata_keeps_what_it_does_not_know, bad_yaml_has_a_place);
    tests!(suite, []: cut_files_say_so, damaged_files_do_not_panic);
    tests!(suite, [LLC, LLC_22]: every_processor_has_llvms_flags_and_wave_size);
    tests!(suite, [LLVM_MC]: descriptors_match_llvm_mc);
    tests!(suite, [LLVM_MC, LLVM_READELF]: yaml_crosses_over);
    tests!(suite, [LD_LLD, LLVM_READELF]: lld_links_our_objects);
    tests!(suite, [OFFLOAD_BUNDLER]: bundles_cross_over);
    suite.run();
}

const GFX900: Target = Target::new(Processor::GFX900);
const S_ENDPGM: [u8; 4] = 0xbf81_0000u32.to_le_bytes();

fn translate(judge: Tool, target: Target, flags: &[&str], source: &str) -> Vec<u8> {
    let scratch = Scratch::default();
    let mut command = judge.command();
    command.args(flags).args([
        "-filetype=obj",
        &format!("-mcpu={}", target.processor()),
        "-o",
    ]);
    run_with_input(command.arg(scratch.path("out.o")), source.as_bytes());
    scratch.read("out.o")
}

fn sample_metadata() -> Metadata {
    let names = [
        "n",
        "true",
        "12",
        "1e5",
        "a: 'b' #c",
        "tab\there",
        "größe",
        "",
        "- x",
        "null",
    ];
    let argument = |(index, name): (usize, &&str)| Argument {
        name: Some(name.to_string()),
        offset: 8 * index as u32,
        size: 8,
        is_const: index % 2 == 0,
        value_kind: ValueKind::GlobalBuffer,
        ..Argument::default()
    };
    let kernel = Kernel {
        name: "k".into(),
        symbol: "k.kd".into(),
        args: names.iter().enumerate().map(argument).collect(),
        reqd_workgroup_size: Some([1, 2, 4]),
        other: [(
            ".from_the_future".to_string(),
            Value::Array(vec![1.into(), "two".into()]),
        )]
        .into(),
        ..Kernel::default()
    };
    Metadata {
        kernels: vec![kernel],
        printf: vec!["1:1:4:%d\\n".into()],
        ..Metadata::new(GFX900, CodeObjectVersion::V5)
    }
}

/// A kernel, and a weak function in a group.
fn sample_object() -> Object<'static> {
    let mut object = Object::new(GFX900, CodeObjectVersion::V5);
    let mut function = |section: &'static str, name: &'static str, binding| {
        let section = object.add_section(section, SectionKind::Code);
        let place = Place::Section {
            section,
            offset: object[section].append(&S_ENDPGM, 256),
        };
        let symbol = Symbol {
            name: name.into(),
            place,
            size: 4,
            kind: SymbolKind::Function,
            binding,
            ..Symbol::default()
        };
        (section, object.add_symbol(symbol))
    };
    let (_, kernel) = function(".text", "k", Binding::Global);
    let (section, signature) = function(".text.f", "f", Binding::Weak);
    object.groups.push(Group {
        signature,
        sections: vec![section],
    });
    let rodata = object.add_section(".rodata", SectionKind::ReadOnly);
    object.add_descriptor(rodata, kernel, &KernelDescriptor::new(Processor::GFX900));
    let bss = object.add_section(".bss", SectionKind::Zeroed);
    object[bss].append_zeros(100, 16);
    object.metadata = Some(sample_metadata());
    object
}

fn objects_round_trip() {
    let object = sample_object();
    let bytes = object.to_bytes().unwrap();
    let read = Object::parse(&bytes).unwrap();
    assert_eq!(read.symbols[1..], object.symbols);
    assert_eq!(read.metadata, object.metadata);
    assert_eq!(read[read.groups[0].signature].name, "f");
    let shape = |object: &Object| -> Vec<_> {
        object
            .sections
            .iter()
            .map(|section| (section.kind, section.size(), section.relocations.len()))
            .collect()
    };
    assert_eq!(shape(&read), shape(&object));
}

fn metadata_keeps_what_it_does_not_know() {
    let mut metadata = sample_metadata();
    metadata.kernels[0].args[0].value_kind = ValueKind::Other("hidden_novelty".into());
    metadata.other.insert(
        "vendor.map".into(),
        Value::Map(vec![("a".into(), (-1).into())]),
    );
    assert_eq!(
        Metadata::from_msgpack(&metadata.to_msgpack()).unwrap(),
        metadata
    );
    assert_eq!(Metadata::from_yaml(&metadata.to_yaml()).unwrap(), metadata);
    assert_eq!(
        metadata.kernels[0].explicit_args().count(),
        metadata.kernels[0].args.len() - 1
    );
}

fn bad_yaml_has_a_place() {
    let text = "é: &a 1\nb: *a\n";
    assert_eq!(
        Metadata::from_yaml(text).unwrap_err().offset,
        text.find('*').unwrap()
    );
    assert!(Metadata::from_yaml(&"[".repeat(10_000)).is_err());
    assert!(
        Metadata::from_yaml("amdhsa.kernels: []")
            .unwrap_err()
            .message
            .contains("amdhsa.version")
    );
}

fn cut_files_say_so() {
    let object = sample_object().to_bytes().unwrap();
    assert_eq!(Object::parse(&[]).unwrap_err(), FormatError::Empty);
    for size in 1..object.len() {
        assert!(
            matches!(
                Object::parse(&object[..size]),
                Err(FormatError::Truncated { .. })
            ),
            "at {size}"
        );
    }
    let bundle = bundle::write(&[(GFX900, &object)]).unwrap().to_vec();
    for size in 1..bundle.len() {
        assert!(
            matches!(
                fat::scan(&bundle[..size]),
                Err(FormatError::Truncated { .. })
            ),
            "at {size}"
        );
    }
}

fn damaged_files_do_not_panic() {
    let mut random = Random(1);
    let object = sample_object().to_bytes().unwrap();
    let bundle = bundle::write(&[(GFX900, &[])]).unwrap().to_vec();
    let yaml = sample_metadata().to_yaml();
    let mut refused = 0;
    for _ in 0..5000 {
        refused += usize::from(Object::parse(&random.damage(&object)).is_err());
        refused += usize::from(
            fat::scan(&[&random.damage(&bundle[..160]), &bundle[160..]].concat()).is_err(),
        );
        refused += usize::from(
            Metadata::from_yaml(&String::from_utf8_lossy(&random.damage(yaml.as_bytes()))).is_err(),
        );
    }
    assert!(refused > 5000, "only {refused} were refused");
}

/// The newer judge, except for the processors that it has dropped.
fn judge_for(processor: Processor, older: Tool, newer: Tool) -> Tool {
    if matches!(processor, Processor::GFX940 | Processor::GFX941) {
        older
    } else {
        newer
    }
}

fn every_processor_has_llvms_flags_and_wave_size() {
    for processor in Processor::all() {
        let source = "define amdgpu_kernel void @k() { ret void }";
        let judge = judge_for(processor, LLC, LLC_22);
        let bytes = translate(
            judge,
            processor.into(),
            &["-mtriple=amdgcn-amd-amdhsa"],
            source,
        );
        let file = CodeObject::parse(&bytes).unwrap();
        assert_eq!(
            bytes[48..52],
            Target::new(processor)
                .elf_flags(file.version())
                .to_le_bytes(),
            "{processor}"
        );
        assert_eq!(file.target(), processor.into());
        assert_eq!(
            file.metadata().unwrap().unwrap().kernels[0].wavefront_size,
            processor.default_wave_size()
        );
    }
}

fn descriptors_match_llvm_mc() {
    let mut random = Random(2);
    for name in [
        "gfx600", "gfx700", "gfx802", "gfx810", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100",
        "gfx1200",
    ] {
        let target: Target = name.parse().unwrap();
        let processor = target.processor();
        let descriptors: Vec<_> = (0..20)
            .map(|_| random_descriptor(&mut random, target))
            .collect();
        let block = |(index, descriptor): (usize, &KernelDescriptor)| {
            format!(
                ".amdhsa_kernel k{index}\n{}.end_amdhsa_kernel\n",
                descriptor.directives(processor)
            )
        };
        let source = ".rodata\n".to_string()
            + &descriptors
                .iter()
                .enumerate()
                .map(block)
                .collect::<String>();
        let bytes = translate(LLVM_MC, target, &["-triple=amdgcn-amd-amdhsa"], &source);
        let object = Object::parse(&bytes).unwrap();
        let theirs = object
            .sections
            .iter()
            .find(|section| section.name == ".rodata")
            .unwrap()
            .data
            .as_chunks()
            .0;
        assert_eq!(theirs.len(), descriptors.len());
        for (descriptor, theirs) in descriptors.iter().zip(theirs) {
            assert_eq!(
                &descriptor.to_bytes(target),
                theirs,
                "{name}: {descriptor:?}"
            );
            assert_eq!(
                &KernelDescriptor::from_bytes(theirs, target).to_bytes(target),
                theirs,
                "{name}"
            );
            let mut reread = KernelDescriptor::new(processor);
            for (directive, value) in descriptor
                .directives(processor)
                .lines()
                .filter_map(|line| line.split_once(' '))
            {
                reread
                    .apply_directive(target, directive.trim(), value.parse().unwrap())
                    .unwrap();
            }
            assert_eq!(&reread.to_bytes(target), theirs, "{name}");
        }
    }
}

fn random_descriptor(random: &mut Random, target: Target) -> KernelDescriptor {
    let next_free_vgpr = random.below(200) as u32 + 8;
    KernelDescriptor {
        entry_offset: 0,
        user_sgpr_count: None,
        next_free_vgpr,
        next_free_sgpr: random.below(90) as u32,
        accum_offset: next_free_vgpr / 8 * 4,
        reserve_vcc: random.below(2) == 0,
        reserve_flat_scratch: random.below(2) == 0 || target.processor() == Processor::GFX600,
        user_sgpr_kernarg_preload_length: 0,
        shared_vgpr_count: 0,
        inst_pref_size: 0,
        ..KernelDescriptor::from_bytes(&std::array::from_fn(|_| random.bits() as u8), target)
    }
}

fn yaml_crosses_over() {
    let metadata = sample_metadata();
    let source = format!(
        ".amdgpu_metadata\n{}.end_amdgpu_metadata\n",
        metadata.to_yaml()
    );
    let bytes = translate(LLVM_MC, GFX900, &["-triple=amdgcn-amd-amdhsa"], &source);
    assert_eq!(
        CodeObject::parse(&bytes)
            .unwrap()
            .metadata()
            .unwrap()
            .unwrap(),
        metadata
    );

    let scratch = Scratch::default();
    let notes = run(LLVM_READELF
        .command()
        .arg("--notes")
        .arg(scratch.write("k.o", sample_object().to_bytes().unwrap())));
    assert_eq!(
        Metadata::from_yaml(&notes[notes.find("---").unwrap()..]).unwrap(),
        metadata
    );
}

fn lld_links_our_objects() {
    let scratch = Scratch::default();
    let object = scratch.write("k.o", sample_object().to_bytes().unwrap());
    let listing = LLVM_READELF
        .command()
        .arg("--all")
        .arg(&object)
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&listing.stderr), "");
    run(LD_LLD
        .command()
        .arg("-shared")
        .arg(object)
        .arg("-o")
        .arg(scratch.path("k.hsaco")));

    let bytes = scratch.read("k.hsaco");
    let file = CodeObject::parse(&bytes).unwrap();
    let symbols = file.symbols().unwrap();
    let find = |name| symbols.iter().find(|symbol| symbol.name == name).unwrap();
    let address = |name| match find(name).place {
        Place::Section { offset, .. } => offset as i64,
        place => panic!("{name} is {place:?}"),
    };
    let descriptor = KernelDescriptor::from_bytes(
        file.symbol_data(find("k.kd")).unwrap().try_into().unwrap(),
        GFX900,
    );
    assert_eq!(address("k.kd") + descriptor.entry_offset, address("k"));
    assert_eq!(file.symbol_data(find("f")).unwrap(), S_ENDPGM);
}

fn bundles_cross_over() {
    let scratch = Scratch::default();
    let particular: Target = "gfx90a:xnack-".parse().unwrap();
    let ours = scratch.write(
        "ours",
        bundle::write(&[(GFX900, b"first"), (particular, b"second")])
            .unwrap()
            .to_vec(),
    );
    let targets = "-targets=host-x86_64-unknown-linux,hipv4-amdgcn-amd-amdhsa--gfx900,hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-";
    let bundler = || {
        let mut command = OFFLOAD_BUNDLER.command();
        command
            .current_dir(scratch.folder())
            .args(["-type=o", targets]);
        command
    };
    run(bundler()
        .args([
            "-unbundle",
            "-output=host",
            "-output=a",
            "-output=b",
            "-input",
        ])
        .arg(ours));
    assert_eq!(
        (scratch.read("a"), scratch.read("b")),
        (b"first".into(), b"second".into())
    );

    run(bundler().args(["-input=host", "-input=a", "-input=b", "-output=theirs"]));
    let theirs = scratch.read("theirs");
    let containers = fat::scan(&theirs).unwrap();
    let opened = containers[0].open().unwrap();
    let entries: Vec<_> = opened
        .entries()
        .map(|entry| (entry.label.target(), entry.bytes))
        .collect();
    assert_eq!(
        entries,
        [
            (None, &b""[..]),
            (Some(GFX900), b"first"),
            (Some(particular), b"second")
        ]
    );
}
