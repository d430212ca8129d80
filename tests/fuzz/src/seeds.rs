//! Good inputs for each target, made from the samples.

use std::io::Write;
use std::process::{Command, Stdio};

use wavekit::{Input, Language, Options, Source, Target};
use wavekit_compiler::Emit;
use wavekit_formats::fat::compressed::{self, Compression, Version};
use wavekit_formats::{CodeObject, Pieces};
use wavekit_isa::{Generation, Inst, Opcode, Operand, Type, encode};

use crate::PROCESSORS;

pub const LLVM_AS: &str = "llvm-as-19";

const SOURCES: [&str; 6] = [
    include_str!("../../../samples/separate/kernel.ll"),
    include_str!("../../../samples/separate/library.ll"),
    include_str!("../../../samples/vector-add/add.ll"),
    include_str!("../../../samples/life/life.ll"),
    include_str!("../../../samples/parent-child/parent-child.ll"),
    include_str!("../seeds/everything.ll"),
];

fn options(processor: &str) -> Options {
    Options::new(processor.parse().expect("it is a processor"))
}

fn source(text: &str) -> Source {
    Source::new("k.ll", Language::Ir, text).expect("it is text")
}

fn compile(text: &str, processor: &str, emit: Emit) -> Option<Vec<u8>> {
    let mut options = options(processor);
    options.emit = emit;
    options.debug_info = text.len() < 1000;
    Some(
        wavekit_compiler::compile(&source(text), &options)
            .ok()?
            .bytes,
    )
}

/// Each of the inputs that `make` gives for a processor, behind the byte that chooses it.
fn for_each_processor(make: impl Fn(&str) -> Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let behind = |(number, processor): (u8, &str)| {
        let levels = [b'0', b'p'].into_iter().cycle();
        make(processor)
            .into_iter()
            .zip(levels)
            .map(move |(input, level)| [vec![level + number], input].concat())
    };
    (0..).zip(PROCESSORS).flat_map(behind).collect()
}

pub fn ir() -> Vec<Vec<u8>> {
    for_each_processor(|_| SOURCES.map(Vec::from).into())
}

pub fn bitcode() -> Vec<Vec<u8>> {
    let assemble = |text: &str| {
        let mut child = Command::new(LLVM_AS)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("it is installed");
        child
            .stdin
            .take()
            .expect("it is piped")
            .write_all(text.as_bytes())
            .expect("it reads its input");
        let bitcode = child.wait_with_output().expect("it ends").stdout;
        assert!(bitcode.starts_with(b"BC"), "{LLVM_AS} refused a sample");
        bitcode
    };
    SOURCES.map(assemble).into()
}

pub fn assembly() -> Vec<Vec<u8>> {
    for_each_processor(|processor| {
        SOURCES
            .iter()
            .filter_map(|text| compile(text, processor, Emit::Assembly))
            .collect()
    })
}

pub fn objects() -> Vec<Vec<u8>> {
    let framed = |text: &&str, processor| {
        let object = compile(text, processor, Emit::Object).unwrap_or_default();
        [(object.len() as u16).to_le_bytes().to_vec(), object].concat()
    };
    let pairs = |processor| {
        SOURCES.chunks(2).map(move |pair| {
            pair.iter()
                .flat_map(|text| framed(text, processor))
                .collect()
        })
    };
    ["gfx900", "gfx942", "gfx1100"]
        .into_iter()
        .flat_map(pairs)
        .collect()
}

pub fn code_objects() -> Vec<Vec<u8>> {
    let build = |text, processor| {
        Some(
            wavekit::build(&[Input::Source(&source(text))], &options(processor))
                .ok()?
                .bytes,
        )
    };
    ["gfx900", "gfx1100"]
        .into_iter()
        .flat_map(|processor| SOURCES.map(|text| build(text, processor)))
        .flatten()
        .collect()
}

pub fn bundles() -> Vec<Vec<u8>> {
    let targets = ["gfx900", "gfx90a:xnack+"].map(options);
    let plain = wavekit::build_bundle(&[Input::Source(&source(SOURCES[2]))], &targets)
        .expect("the sample builds")
        .bytes;
    let compress = |version| {
        compressed::write(&Pieces::of(&plain[..]), Compression { version, level: 1 })
            .expect("it is small")
    };
    let [second, third] = [Version::V2, Version::V3].map(compress);
    vec![[&plain[..], &second].concat(), second, third, plain]
}

pub fn metadata() -> Vec<Vec<u8>> {
    let of = |file: Vec<u8>| CodeObject::parse(&file).ok()?.metadata().ok()?;
    code_objects()
        .into_iter()
        .filter_map(of)
        .flat_map(|metadata| [metadata.to_msgpack(), metadata.to_yaml().into()])
        .collect()
}

pub fn arguments() -> Vec<Vec<u8>> {
    let header = |order| {
        format!(
            "{:117}\n",
            format!("{{'descr': '>f4', 'fortran_order': {order}, 'shape': (2, 3), }}")
        )
    };
    let arrays = ["True", "False"].map(|order| {
        [
            b"\x93NUMPY\x01\x00\x76\x00",
            header(order).as_bytes(),
            &[7; 24],
        ]
        .concat()
    });
    let words = [
        "i32=7",
        "buf:f16=1.5,-0,inf",
        "buf:i8=-0x10,3",
        "buf:u64:1024",
        "buf=k.npy",
        "local:256",
        "queue:1",
        "null",
    ];
    words.map(Vec::from).into_iter().chain(arrays).collect()
}

/// Every instruction once, with the first registers for its operands.
pub fn instructions() -> Vec<Vec<u8>> {
    for_each_processor(|processor| {
        let dialect = wavekit_isa::Dialect::from(options(processor).target.processor());
        let encoded = |&opcode: &Opcode| {
            let info = dialect.info(opcode)?;
            let is_scalar = info.format.is_scalar_alu() || info.format == wavekit_isa::Format::Smem;
            let operand = |&ty: &Type| match ty {
                Type::Mask => dialect.vcc(),
                _ if ty.is_literal() => Operand::Literal(1000),
                Type::Base | Type::Resource | Type::Offset | Type::Scalar32 => {
                    Operand::sgpr(0, ty.dwords(32))
                }
                _ if is_scalar => Operand::sgpr(4, ty.dwords(dialect.wave_size)),
                Type::Address if info.format == wavekit_isa::Format::Flat => Operand::vgpr(0, 2),
                _ => Operand::vgpr(0, ty.dwords(dialect.wave_size)),
            };
            let [results, sources] = [info.results(), info.sources()]
                .map(|types| Vec::from_iter(types.iter().map(operand)));
            let mut inst = Inst::new(opcode, &results, &sources);
            inst.offen = info.format == wavekit_isa::Format::Mubuf && info.access.is_some();
            let mut bytes = Vec::new();
            encode(dialect, &inst).ok()?.write_to(&mut bytes);
            Some(bytes)
        };
        Opcode::ALL
            .iter()
            .filter_map(encoded)
            .collect::<Vec<_>>()
            .chunks(6)
            .map(<[_]>::concat)
            .collect()
    })
}

/// A kernel that has a little of everything, and starts with its buffer's address in s[0:1].
pub fn kernel_around(code: &str, target: Target) -> String {
    let processor = target.processor();
    let accumulators = if processor.has_unified_registers() {
        ".amdhsa_accum_offset 64"
    } else {
        ""
    };
    let wait = if processor.generation() >= Generation::Gfx12 {
        "s_wait_kmcnt 0"
    } else {
        "s_waitcnt 0"
    };
    format!(
        ".text\n.globl k\n.type k, @function\n.p2align 8\nk:\ns_load_dwordx2 s[0:1], s[0:1], 0\n{wait}\n{code}s_endpgm
.rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_next_free_vgpr 128
.amdhsa_next_free_sgpr 80\n.amdhsa_group_segment_fixed_size 1024\n.amdhsa_private_segment_fixed_size 64\n{accumulators}
.end_amdhsa_kernel\n.amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:
  - {{ .name: k, .symbol: k.kd, .vgpr_count: 128, .sgpr_count: 80, .wavefront_size: {}, .kernarg_segment_size: 8,
      .kernarg_segment_align: 8, .max_flat_workgroup_size: 256, .group_segment_fixed_size: 1024,
      .private_segment_fixed_size: 64, .args: [{{ .offset: 0, .size: 8, .value_kind: global_buffer }}] }}
.end_amdgpu_metadata\n",
        processor.default_wave_size()
    )
}
