//! The flags for checks, seeds and findings, which `run` and `exec` share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use wavekit::findings::Format;
use wavekit::{CheckFilter, Checks, FilterRule, Finding};

use crate::files;

// As a doc comment, this would replace both commands' summaries.
#[derive(Args)]
pub struct Emulation {
    /// Look for mistakes that a GPU would let pass: all, or some of
    /// bounds,race,uninit,barrier,waits,hazards; and, only if named, misaligned,leaks
    #[arg(long, value_name = "WHICH")]
    pub check: Vec<Checks>,
    /// Check the kernels whose names match, and no others unless they are chosen too; * is any text
    #[arg(long, value_name = "PATTERN", requires = "check", value_parser = pattern)]
    check_kernel: Vec<String>,
    /// Do not check the kernels whose names match
    #[arg(long, value_name = "PATTERN", requires = "check", value_parser = pattern)]
    ignore_kernel: Vec<String>,
    /// Check the kernels of the programs and libraries that match, and no others unless they are
    /// chosen too
    #[arg(long, value_name = "PATTERN", requires = "check", value_parser = pattern)]
    check_library: Vec<String>,
    /// Do not check the kernels of the programs and libraries that match, such as rocblas
    #[arg(long, value_name = "PATTERN", requires = "check", value_parser = pattern)]
    ignore_library: Vec<String>,
    /// Read more of those four rules from a file, with lines such as `ignore-library rocblas`
    #[arg(long, value_name = "PATH", requires = "check")]
    pub check_filter: Vec<PathBuf>,
    /// Write the findings as JSON, also if there are none
    #[arg(long, value_name = "PATH", requires = "check")]
    pub findings_json: Option<PathBuf>,
    /// Write the findings as SARIF 2.1.0, also if there are none
    #[arg(long, value_name = "PATH", requires = "check")]
    pub findings_sarif: Option<PathBuf>,
    /// Shuffle the work-groups and the turns of their waves, in the same way for the same number
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The emulator's threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ProfileBy {
    Lines,
    Instructions,
}

fn pattern(text: &str) -> Result<String> {
    let pattern = text.trim();
    anyhow::ensure!(
        !pattern.is_empty() && !pattern.contains(['\n', '\r']),
        "a pattern is one line that is not empty"
    );
    Ok(pattern.to_owned())
}

impl Emulation {
    pub fn checks(&self) -> Checks {
        self.check.iter().copied().collect()
    }

    pub fn filter(&self) -> Result<CheckFilter> {
        let mut filter = CheckFilter::default();
        for (rule, patterns) in [
            (FilterRule::CheckKernel, &self.check_kernel),
            (FilterRule::IgnoreKernel, &self.ignore_kernel),
            (FilterRule::CheckLibrary, &self.check_library),
            (FilterRule::IgnoreLibrary, &self.ignore_library),
        ] {
            patterns
                .iter()
                .for_each(|pattern| filter.add(rule, pattern));
        }
        for path in &self.check_filter {
            let file = files::read(path)?;
            let text = str::from_utf8(&file.bytes)
                .with_context(|| format!("{} is not UTF-8 text", file.name))?;
            filter.extend(&text.parse().context(file.name.clone())?);
        }
        Ok(filter)
    }

    pub fn findings_files(&self) -> impl Iterator<Item = (Format, &Path)> {
        let wanted = [
            (Format::Json, &self.findings_json),
            (Format::Sarif, &self.findings_sarif),
        ];
        (wanted.into_iter()).filter_map(|(format, path)| Some((format, path.as_deref()?)))
    }

    pub fn write_findings(&self, findings: &[Finding]) -> Result<()> {
        for (format, path) in self.findings_files() {
            let mut bytes = Vec::new();
            format.write(findings, &mut bytes)?;
            files::write(path, &bytes)?;
        }
        Ok(())
    }
}
