//! The library's tools: work on built files, arrays, and arguments from text.

use std::sync::Mutex;

use wavekit::arrays::{Argument, Array, DeviceArray, ElementType, Notation};
use wavekit::binaries::{
    self, Binary, BundleFormat, Compression, EntryKind, FileKind, FindingKind, KernelFilter,
    Selection, TrimOptions, Verdict,
};
use wavekit::{Device, Grid, Input, Language, Options, Source};
use wavekit_testkit::Scratch;

/// `scale(float*, float)` and `idle()`, as C++ names them.
const KERNELS: &str = "
define amdgpu_kernel void @_Z5scalePff(ptr addrspace(1) %values, float %factor) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %values, i32 %id
  %old = load float, ptr addrspace(1) %at
  %new = fmul float %old, %factor
  store float %new, ptr addrspace(1) %at
  ret void
}

define amdgpu_kernel void @_Z4idlev() {
  ret void
}";

fn bundle() -> Vec<u8> {
    let source = Source::new("k.ll", Language::Ir, KERNELS).unwrap();
    let targets = ["gfx900", "gfx1100"].map(|id| Options::new(id.parse().unwrap()));
    wavekit::build_bundle(&[Input::Source(&source)], &targets)
        .unwrap()
        .bytes
}

fn targets_of(file: &[u8]) -> Vec<String> {
    let summary = Binary::parse(file)
        .unwrap()
        .summary(&Selection::default())
        .unwrap();
    summary
        .targets
        .iter()
        .map(|target| target.label.to_string())
        .collect()
}

#[test]
fn a_summary_counts_what_each_target_has() {
    let file = [bundle(), bundle()].concat();
    let binary = Binary::parse(&file).unwrap();
    assert_eq!(binary.kind(), FileKind::DeviceCode);
    assert_eq!(
        Vec::from_iter(binary.bundles().map(|bundle| bundle.format)),
        [BundleFormat::Plain, BundleFormat::Plain]
    );

    let summary = binary.summary(&Selection::new(["gfx1100"])).unwrap();
    let [target] = &summary.targets[..] else {
        panic!("{summary:?}")
    };
    assert_eq!(target.kind, EntryKind::CodeObject);
    assert_eq!(target.entries, 2);
    assert_eq!(target.kernels, Some(4));
    assert_eq!(target.size, summary.sizes.total());
    assert_eq!(binary.progress(), 1.0);

    let error = binary.summary(&Selection::new(["gfx1030"])).unwrap_err();
    assert_eq!(
        error.to_string(),
        "there is no code for gfx1030; the file has gfx900, gfx1100"
    );
}

#[test]
fn kernels_are_found_by_their_names_in_the_source() {
    let file = bundle();
    let binary = Binary::parse(&file).unwrap();
    let mut filter = KernelFilter::default();
    filter.text = Some("idle".to_owned());
    let idle = binary.kernels(&Selection::default(), &filter).unwrap();
    assert_eq!(
        Vec::from_iter(idle.iter().map(|kernel| (&*kernel.name, kernel.wave_size))),
        [("idle()", 64), ("idle()", 32)]
    );

    let scale = binary
        .find_kernel(&Selection::new(["gfx900"]), "scale")
        .unwrap();
    assert_eq!(scale[0].mangled_name, "_Z5scalePff");
    let arguments = scale[0]
        .explicit_arguments()
        .map(|argument| (&*argument.kind, argument.offset, argument.size));
    assert_eq!(
        Vec::from_iter(arguments),
        [("global_buffer", 0, 8), ("by_value", 8, 4)]
    );

    let error = binary
        .find_kernel(&Selection::default(), "scal")
        .unwrap_err();
    assert!(
        error.to_string().contains("`scale(float*, float)`"),
        "{error}"
    );
}

#[test]
fn a_check_says_why_a_file_will_not_run() {
    let file = bundle();
    let binary = Binary::parse(&file).unwrap();
    assert_eq!(
        binary.check("gfx1100".parse().ok()).unwrap().verdict(),
        Verdict::Runs
    );

    let report = binary.check("gfx1101".parse().ok()).unwrap();
    assert_eq!(report.verdict(), Verdict::Fails);
    let kinds = Vec::from_iter(report.findings.iter().map(|finding| finding.kind));
    assert_eq!(kinds, [FindingKind::NoTarget, FindingKind::NearRelative]);
}

#[test]
fn trimmed_and_compressed_files_keep_what_was_asked_for() {
    let file = bundle();
    let compressed = binaries::compress(&file, Compression::default()).unwrap();
    assert!(compressed.len() < file.len());
    assert_eq!(targets_of(&compressed), ["gfx900", "gfx1100"]);
    assert!(binaries::compress(&compressed, Compression::default()).is_err());

    let mut options = TrimOptions::default();
    options.selection = Selection::new(["gfx900", "gfx1030"]);
    let trimmed = Binary::parse(&compressed).unwrap().trim(&options).unwrap();
    assert_eq!(trimmed.warnings(), ["there is no code for gfx1030"]);
    assert_eq!(targets_of(&trimmed.to_vec()), ["gfx900"]);
    assert!(
        Device::open("emu:gfx900")
            .unwrap()
            .load(&trimmed.to_vec())
            .is_ok()
    );
}

#[test]
fn extracted_entries_are_code_objects() {
    let file = bundle();
    let written = Mutex::new(Vec::new());
    let write = |_: &str, bytes: &[u8]| {
        written.lock().unwrap().extend(targets_of(bytes));
        Ok::<_, binaries::Error>(())
    };
    let names = Binary::parse(&file)
        .unwrap()
        .extract(&Selection::default(), "k", write)
        .unwrap();
    let mut files = Vec::from_iter(
        names
            .iter()
            .zip(written.into_inner().unwrap())
            .map(|(name, id)| format!("{name} {id}")),
    );
    files.sort();
    assert_eq!(files, ["k.gfx1100.hsaco gfx1100", "k.gfx900.hsaco gfx900"]);
}

#[test]
fn one_kernel_is_disassembled() {
    let file = bundle();
    let mut lines = Vec::new();
    let take = |listing: binaries::Listing| {
        let instructions = listing
            .functions
            .iter()
            .flat_map(|function| function.instructions());
        lines
            .extend(instructions.map(|instruction| (instruction.text, instruction.bytes.to_vec())));
        Ok::<_, binaries::Error>(())
    };
    let left_out = Binary::parse(&file)
        .unwrap()
        .disassemble("gfx900".parse().ok(), Some("_Z4idlev"), take)
        .unwrap();
    assert!(left_out.is_empty());
    assert_eq!(
        lines,
        [("s_endpgm".to_owned(), 0xbf81_0000u32.to_le_bytes().to_vec())]
    );
}

#[test]
fn arrays_keep_their_type_through_a_file() {
    let array = Array::from_npy(&Array::from_slice(&[-1i16, 2, 300]).to_npy()).unwrap();
    assert_eq!(array.element(), ElementType::I16);
    assert_eq!(array.shape(), [3]);
    assert_eq!(array.to_vec::<i16>().unwrap(), [-1, 2, 300]);
    assert_eq!(
        array.to_vec::<u16>().unwrap_err().to_string(),
        "the array holds i16, not u16"
    );
}

#[test]
fn notation_is_parsed_without_a_device() {
    assert_eq!(
        "buf:f16:8".parse::<Notation>().unwrap(),
        Notation::Zeros(ElementType::F16, 8)
    );
    assert_eq!(
        "u8=1,0xff".parse::<Notation>().unwrap(),
        Notation::Value(Array::from_slice(&[1u8, 255]))
    );
    assert_eq!(
        "buf=no/such.npy".parse::<Notation>().unwrap(),
        Notation::File("no/such.npy".into())
    );
    assert_eq!(
        "u8=256".parse::<Notation>().unwrap_err().to_string(),
        "`256` is not a value of u8"
    );
}

#[test]
fn arguments_from_text_are_launched_and_checked() {
    let scratch = Scratch::default();
    scratch.write("in.npy", Array::from_slice(&[1.0f32, 2.0]).to_npy());
    let device = Device::open("emu:gfx900").unwrap();
    let kernel = device
        .load(&bundle())
        .unwrap()
        .kernel("_Z5scalePff")
        .unwrap();
    let values = Argument::new(&device, Notation::File(scratch.folder().join("in.npy"))).unwrap();
    let factor = Argument::new(&device, "f32=1.5".parse().unwrap()).unwrap();
    kernel
        .launch(Grid::new(&[2]))
        .arg(&values)
        .arg(&factor)
        .run()
        .unwrap();
    assert_eq!(
        values.as_buffer().unwrap().read().unwrap().to_string(),
        "1.5 3"
    );

    let integers = DeviceArray::upload(&device, &Array::from_slice(&[1, 2])).unwrap();
    let error = kernel
        .launch(Grid::new(&[2]))
        .arg(&integers)
        .arg(&factor)
        .run()
        .unwrap_err();
    assert!(
        error.to_string().contains("was given a buffer of i32"),
        "{error}"
    );
}
