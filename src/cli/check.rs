//! `check`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Args;
use serde_json::{Value, json};
use wavekit::Target;
use wavekit::binaries::{Finding, Report, Verdict};

use crate::files;
use crate::terminal::{self, Out, count, escape_controls, escape_json_controls};

#[derive(Args)]
pub struct Check {
    /// Any file that holds device code
    file: PathBuf,
    /// The GPUs, separated by commas, as rocminfo names them [default: check only the file itself]
    #[arg(long, value_name = "TARGET", value_delimiter = ',')]
    arch: Vec<String>,
    /// Write JSON, with every finding and every place
    #[arg(long)]
    json: bool,
}

/// The findings of one kind that are shown before the rest are only counted.
const SHOWN: usize = 10;

/// The exit status when nothing is known to be wrong, but some code could not be read.
const NOT_EXAMINED: u8 = 3;

impl Check {
    pub fn execute(self) -> Result<ExitCode> {
        let devices = self
            .arch
            .iter()
            .map(|id| id.trim().parse().map(Some))
            .collect::<Result<Vec<_>, _>>()?;
        let devices: Vec<Option<Target>> = if devices.is_empty() {
            vec![None]
        } else {
            devices
        };
        let file = files::read(&self.file)?;
        let binary = file.binary()?;
        let run = |&device| terminal::with_progress("checking", &binary, || binary.check(device));
        let reports = devices
            .iter()
            .map(run)
            .collect::<Result<Vec<_>, _>>()
            .context(file.name.clone())?;
        let mut checks = devices.iter().copied().zip(&reports);
        terminal::print(|out| match self.json {
            true => {
                let json = json!({ "checks": checks.map(report_json).collect::<Vec<_>>() });
                Ok(writeln!(
                    out,
                    "{}",
                    escape_json_controls(format!("{json:#}"))
                )?)
            }
            false => checks.try_for_each(|(device, report)| {
                print_report(out, device, report, binary.bundles().len())
            }),
        })?;
        match reports.iter().map(Report::verdict).max() {
            Some(Verdict::Fails) => bail!("{}: the check failed", file.name),
            Some(Verdict::NotExamined) => Ok(ExitCode::from(NOT_EXAMINED)),
            Some(Verdict::Runs) | None => Ok(ExitCode::SUCCESS),
        }
    }
}

fn print_report(
    out: &mut Out,
    device: Option<Target>,
    report: &Report,
    bundles: usize,
) -> Result<()> {
    let verdict = match (device, report.verdict()) {
        (None, Verdict::Runs) => "no errors".to_string(),
        (None, Verdict::NotExamined) => "not examined".to_string(),
        (None, Verdict::Fails) => "the file has errors".to_string(),
        (Some(device), Verdict::Runs) => {
            format!(
                "{device}: runs, with the code for {}",
                terminal::list(&report.chosen)
            )
        }
        (Some(device), Verdict::NotExamined) => format!("{device}: not examined"),
        (Some(device), Verdict::Fails) => format!("{device}: will not run as it should"),
    };
    writeln!(out, "{verdict}")?;
    for findings in report.findings.chunk_by(|a, b| a.kind == b.kind) {
        for Finding {
            kind,
            message,
            places,
            ..
        } in findings.iter().take(SHOWN)
        {
            let place = match &places[..] {
                _ if places.len() == bundles => String::new(),
                [] => String::new(),
                [place] => format!(" ({place})"),
                [first, rest @ ..] => format!(" ({first}, and {})", count(rest.len(), "other")),
            };
            writeln!(
                out,
                "  {}: {} [{}]",
                kind.severity(),
                escape_controls(&format!("{message}{place}")),
                kind.name()
            )?;
        }
        if findings.len() > SHOWN {
            writeln!(
                out,
                "  and {} more of that kind; --json lists them",
                findings.len() - SHOWN
            )?;
        }
    }
    Ok(())
}

fn report_json((device, report): (Option<Target>, &Report)) -> Value {
    json!({
        "arch": device.map(|device| device.to_string()),
        "ok": !report.has_errors(),
        "verdict": match report.verdict() {
            Verdict::Runs => "runs",
            Verdict::NotExamined => "not examined",
            Verdict::Fails => "fails",
        },
        "chosen": report.chosen.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "findings": report.findings.iter().map(finding_json).collect::<Vec<_>>(),
    })
}

fn finding_json(finding: &Finding) -> Value {
    json!({
        "kind": finding.kind.name(),
        "severity": finding.kind.severity().to_string(),
        "message": finding.message,
        "places": finding.places,
    })
}
