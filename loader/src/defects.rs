//! What keeps a linked code object from loading or launching, found without a device.

use std::collections::{HashMap, HashSet};

use wavekit_formats::metadata::Outline;
use wavekit_formats::object::{Place, Symbol, SymbolKind};
use wavekit_formats::{CodeObject, FormatError, KernelDescriptor};
use wavekit_isa::{DecodeError, Dialect, Opcode, Processor, decode};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Defect {
    #[error("it refers to `{0}`, which it does not define")]
    UndefinedSymbol(String),
    #[error("kernel `{0}` has a descriptor but no metadata, so HIP cannot launch it")]
    NoMetadata(String),
    #[error("kernel `{0}` has metadata but no descriptor")]
    NoDescriptor(String),
    #[error("kernel `{kernel}` needs {bytes} bytes of LDS, but {processor} has {}", processor.lds_size())]
    TooMuchLds {
        kernel: String,
        bytes: u32,
        processor: Processor,
    },
    #[error("kernel `{kernel}` has no valid code: {reason}")]
    NoValidCode { kernel: String, reason: String },
}

/// Where the hardware needs a kernel's code to start.
const CODE_ALIGN: u64 = 256;

pub fn defects(file: &CodeObject) -> Result<Vec<Defect>, FormatError> {
    let mut defects = Vec::new();
    for symbol in file
        .dynamic_relocations()?
        .into_iter()
        .filter_map(|relocation| relocation.symbol)
    {
        if !matches!(symbol.place, Place::Section { .. } | Place::Absolute(_)) {
            defects.push(Defect::UndefinedSymbol(symbol.name.into_owned()));
        }
    }

    let processor = file.target().processor();
    let symbols = file.symbols()?;
    let by_name: HashMap<&str, &Symbol> = symbols
        .iter()
        .map(|symbol| (&*symbol.name, symbol))
        .collect();
    let kernels = Outline::of(file.elf())?.metadata.kernels;
    let code = file.code()?;
    for kernel in &kernels {
        let Some((descriptor, entry)) = by_name
            .get(&*kernel.symbol)
            .and_then(|symbol| file.descriptor(symbol))
        else {
            defects.push(Defect::NoDescriptor(kernel.name.clone()));
            continue;
        };
        let bytes = kernel
            .group_segment_fixed_size
            .max(descriptor.group_segment_fixed_size);
        if bytes > processor.lds_size() {
            defects.push(Defect::TooMuchLds {
                kernel: kernel.name.clone(),
                bytes,
                processor,
            });
        }
        let from_entry = code
            .iter()
            .find_map(|code| code.data.get(entry.checked_sub(code.address)? as usize..));
        let dialect = Dialect {
            processor,
            wave_size: descriptor.wave_size(),
        };
        if let Err(reason) = check_start(dialect, entry, from_entry) {
            defects.push(Defect::NoValidCode {
                kernel: kernel.name.clone(),
                reason,
            });
        }
    }

    let described: HashSet<&str> = kernels.iter().map(|kernel| &*kernel.symbol).collect();
    for symbol in &symbols {
        if let Some(kernel) = symbol.name.strip_suffix(".kd")
            && symbol.kind == SymbolKind::Object
            && symbol.size == KernelDescriptor::SIZE as u64
            && !described.contains(&*symbol.name)
        {
            defects.push(Defect::NoMetadata(kernel.to_owned()));
        }
    }
    Ok(defects)
}

/// Decodes a kernel up to its first jump. Every wave runs those instructions, so none of them can
/// be data.
fn check_start(dialect: Dialect, mut address: u64, code: Option<&[u8]>) -> Result<(), String> {
    use Opcode::{s_call_b64, s_endpgm, s_setpc_b64, s_swappc_b64, s_trap};
    let mut code =
        code.ok_or_else(|| format!("its descriptor points at {address:#x}, where there is none"))?;
    if !address.is_multiple_of(CODE_ALIGN) {
        return Err(format!(
            "it starts at {address:#x}, which is not a multiple of {CODE_ALIGN}"
        ));
    }
    loop {
        // No generation has such an instruction, though some would decode it as an illegal one.
        if code.starts_with(&[0; 4]) {
            return Err(format!("at {address:#x} there are only zeros"));
        }
        let size = match decode(dialect, code) {
            Ok((inst, _)) if inst.branch_target(address).is_some() => return Ok(()),
            Ok((inst, _))
                if matches!(
                    inst.opcode,
                    s_endpgm | s_trap | s_setpc_b64 | s_swappc_b64 | s_call_b64
                ) =>
            {
                return Ok(());
            }
            Ok((inst, _)) if inst.opcode == Opcode::s_code_end => break,
            Ok((_, size)) | Err(DecodeError::Unsupported { size, .. }) => size,
            Err(DecodeError::Truncated { .. }) => break,
            Err(error @ (DecodeError::UnknownFormat(_) | DecodeError::UnknownOpcode { .. })) => {
                return Err(format!("at {address:#x}, {error}"));
            }
            // The hardware may allow more than wavekit knows of, so these leave the question open.
            Err(
                DecodeError::Processor(_) | DecodeError::Reserved { .. } | DecodeError::Illegal(_),
            ) => return Ok(()),
        };
        code = code.get(size..).unwrap_or_default();
        address += size as u64;
    }
    Err(format!("it runs off the end of the code at {address:#x}"))
}
