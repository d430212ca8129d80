//! The directives that are AMD's own: the target, kernel descriptors and metadata.

use wavekit_formats::object::{SectionId, SectionKind};
use wavekit_formats::{KernelDescriptor, Metadata};
use wavekit_isa::syntax::Cursor;
use wavekit_isa::{CodeObjectVersion, Target};

use super::comments::Lines;
use super::evaluate::Time;
use super::{Assembler, Expression, Result, problem};

/// An `.amdhsa_kernel` block. LLVM 22 gives register counts by symbols that it sets further down.
pub struct Descriptor {
    pub at: usize,
    section: SectionId,
    offset: usize,
    directives: Vec<(String, usize, Expression)>,
}

impl Assembler {
    pub(super) fn target_directive(
        &mut self,
        name: &str,
        at: usize,
        line: &mut Cursor,
    ) -> Result<()> {
        match name {
            ".amdgcn_target" => self.declare_target(line)?,
            ".amdhsa_code_object_version" => {
                let number = self.integer(line, 3..=6)? as u32;
                self.object.version =
                    CodeObjectVersion::from_number(number).unwrap_or(self.object.version);
            }
            ".amdhsa_kernel" => self.begin_kernel(at, line)?,
            _ => {
                return problem(
                    at,
                    format!("the directive `{name}` is not supported; `--backend llvm` knows more"),
                );
            }
        }
        Ok(())
    }

    fn declare_target(&mut self, line: &mut Cursor) -> Result<()> {
        // v3 wrote `gfx906+xnack+sram-ecc`.
        let at = line.at();
        let id = line
            .quoted()?
            .replace("+xnack", ":xnack+")
            .replace("+sram-ecc", ":sramecc+");
        let declared: Target = id
            .parse()
            .or_else(|error| problem(at, format!("{error}")))?;
        let Some(target) = self.object.target.merge(declared) else {
            return problem(
                at,
                format!("this file is for {declared}, not {}", self.object.target),
            );
        };
        self.object.target = target;
        Ok(())
    }

    fn begin_kernel(&mut self, at: usize, line: &mut Cursor) -> Result<()> {
        let name = line.name()?;
        let (section, offset) = self.here();
        if self.object[section].kind == SectionKind::Zeroed
            || !offset.is_multiple_of(KernelDescriptor::ALIGN)
        {
            return problem(
                at,
                "a descriptor must be aligned to 64 bytes; put `.rodata` and `.p2align 6` before this",
            );
        }
        let kernel = self.symbols.named(&mut self.object, &name);
        let symbol = self
            .symbols
            .undefined(&mut self.object, &format!("{name}.kd"), at)?;
        let added = self.object.add_descriptor(
            section,
            kernel,
            &KernelDescriptor::new(self.object.target.processor()),
        );
        // The name may have been mentioned before, so the new symbol takes the old one's place.
        self.object
            .symbols
            .swap(symbol.0 as usize, added.0 as usize);
        self.object.symbols.pop();
        self.descriptors.push(Descriptor {
            at,
            section,
            offset: offset as usize,
            directives: Vec::new(),
        });
        self.is_in_descriptor = true;
        Ok(())
    }

    pub(super) fn kernel_directive(
        &mut self,
        name: &str,
        at: usize,
        line: &mut Cursor,
    ) -> Result<()> {
        let index = self.descriptors.len() - 1;
        let has = |name: &str| {
            self.descriptors[index]
                .directives
                .iter()
                .any(|directive| directive.0 == name)
        };
        if name == ".end_amdhsa_kernel" {
            self.is_in_descriptor = false;
            let missing = [".amdhsa_next_free_vgpr", ".amdhsa_next_free_sgpr"]
                .into_iter()
                .find(|name| !has(name));
            return missing.map_or(Ok(()), |name| problem(at, format!("`{name}` is missing")));
        }
        if has(name) {
            return problem(at, format!("`{name}` is given twice"));
        }
        if !name.starts_with(".amdhsa_") {
            return problem(
                at,
                "expected an `.amdhsa_` directive or `.end_amdhsa_kernel`",
            );
        }
        let value = self.expression(line)?;
        self.descriptors[index]
            .directives
            .push((name.to_string(), at, value));
        Ok(())
    }

    pub(super) fn finish_descriptor(&mut self, block: &Descriptor) -> Result<()> {
        let target = self.object.target;
        let mut descriptor = KernelDescriptor::new(target.processor());
        for (name, at, value) in &block.directives {
            let value = self.constant(value, Time::End)?;
            descriptor
                .apply_directive(target, name, value)
                .or_else(|error| problem(*at, error.to_string()))?;
        }
        descriptor
            .validate(target)
            .or_else(|error| problem(block.at, error.to_string()))?;
        let bytes = descriptor.to_bytes(target);
        self.object[block.section].data.to_mut()[block.offset..][..bytes.len()]
            .copy_from_slice(&bytes);
        Ok(())
    }

    /// Reads the YAML that follows the directive at `at`.
    pub(super) fn metadata(&mut self, at: usize, lines: &mut Lines) -> Result<()> {
        let start = lines.at;
        let mut yaml = String::new();
        loop {
            let Some((code, line_start)) = lines.next() else {
                return problem(at, "`.end_amdgpu_metadata` is missing");
            };
            if code.trim_start().starts_with(".end_amdgpu_metadata") {
                break;
            }
            // Spaces stand in for comments, so that an error has its true place.
            yaml.push_str(&code);
            yaml.extend(std::iter::repeat_n(
                ' ',
                (lines.at - line_start).saturating_sub(code.len() + 1),
            ));
            yaml.push('\n');
        }
        let metadata = Metadata::from_yaml(yaml.trim_end()).or_else(|error| {
            problem(
                if error.offset == 0 {
                    at
                } else {
                    start + error.offset
                },
                error.message,
            )
        })?;
        match &mut self.object.metadata {
            Some(earlier) => earlier.append(metadata),
            None => self.object.metadata = Some(metadata),
        }
        Ok(())
    }
}
