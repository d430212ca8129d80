//! piglit's OpenCL tests. The comment at the top of each says how it is built and launched.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use wavekit::{Grid, Target};
use wavekit_testkit::Tool;

use super::cache;
use super::corpus::{Entry, Origin, Work, name_of};
use super::launch::{Argument, Launch};
use super::selection::Part;
use crate::process::find;

const PIGLIT: Tool = Tool::file("piglit", &["/usr/lib/x86_64-linux-gnu/piglit"]);
const SUITES: [&str; 2] = ["tests/cl/program/execute", "generated_tests/cl"];

/// Some tests run a little past their buffers, which a GPU forgives.
const SLACK_BYTES: usize = 256;

#[derive(Clone, Default)]
struct Case<'a> {
    settings: HashMap<&'a str, &'a str>,
    arguments: BTreeMap<usize, &'a str>,
}

struct Test {
    /// The file beside this one that holds the kernels, if it is not this one.
    source: Option<String>,
    flags: Vec<String>,
    launches: Vec<Launch>,
}

pub fn entries(target: Target) -> Result<Vec<Entry>> {
    let root = find(PIGLIT).context("install Debian's piglit")?;
    let mut entries = Vec::new();
    for suite in SUITES {
        for path in cache::files_under(&root.join(suite), &["cl", "program_test"])? {
            let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
            // The native compiler refuses images, and one test is of a launch that no device can
            // make.
            let has_images = text.contains("image2d_t") || text.contains("image3d_t");
            if has_images || path.to_string_lossy().contains("should-skip") {
                continue;
            }
            let test = read(&text).with_context(|| path.display().to_string())?;
            let name = name_of(&path)
                .replace("-1.0.generated", "")
                .replace(".builtin-", ".");
            // Some sources have an extension that names no language.
            let source = cache::part_folder(target, Part::Piglit).join(format!("{name}.cl"));
            let original = test
                .source
                .map_or(path.clone(), |name| path.with_file_name(name));
            std::fs::write(&source, format!("#include {original:?}\n"))?;
            let origin = Origin::Clang {
                source,
                arguments: test.flags,
            };
            let mut entry = Entry::new(target, Part::Piglit, name, origin);
            entry.work = Work::Launches(test.launches);
            entries.push(entry);
        }
    }
    Ok(entries)
}

fn read(text: &str) -> Result<Test> {
    let comment = text
        .split_once("/*!")
        .and_then(|(_, rest)| rest.split_once("!*/"))
        .map_or(text, |parts| parts.0);
    let mut joined = String::new();
    for line in comment
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default().trim())
    {
        joined.extend(
            line.strip_suffix('\\')
                .map_or([line, "\n"], |start| [start, " "]),
        );
    }
    // The first holds the settings that all cases share.
    let mut cases = vec![Case::default()];
    for line in joined.lines() {
        if line == "[test]" {
            cases.push(cases[0].clone());
        }
        let (Some((key, value)), Some(case)) = (line.split_once(':'), cases.last_mut()) else {
            continue;
        };
        let key = key.trim();
        let value = value.trim();
        match (key, value.split_once(char::is_whitespace)) {
            ("arg_in", Some((index, rest))) => _ = case.arguments.insert(index.parse()?, rest),
            ("arg_out", Some((index, rest))) => {
                _ = case.arguments.entry(index.parse()?).or_insert(rest)
            }
            _ => _ = case.settings.insert(key, value),
        }
    }
    let setting = |key| cases[0].settings.get(key).copied().unwrap_or_default();
    let mut flags: Vec<String> = setting("build_options")
        .split_whitespace()
        .map(String::from)
        .collect();
    flags.push(format!(
        "-cl-std=CL{}",
        if setting("clc_version_min") == "20" {
            "2.0"
        } else {
            "1.2"
        }
    ));
    let source = cases[0]
        .settings
        .get("program_source_file")
        .map(|name| name.to_string());
    Ok(Test {
        source,
        flags,
        launches: cases[1..].iter().map(launch).collect::<Result<_>>()?,
    })
}

fn launch(case: &Case) -> Result<Launch> {
    let dimensions = case
        .settings
        .get("dimensions")
        .map_or(Ok(1), |text| text.parse())?;
    let extent = |key| -> Option<Vec<u32>> {
        case.settings
            .get(key)?
            .split_whitespace()
            .take(dimensions)
            .map(|word| word.parse().ok())
            .collect()
    };
    let mut grid = Grid::new(&extent("global_size").unwrap_or(vec![1; dimensions])[..]);
    if let Some(local) = extent("local_size") {
        grid = grid.local(&local[..]);
    }
    let arguments = case
        .arguments
        .values()
        .map(|text| argument(text).with_context(|| text.to_string()));
    let kernel = case
        .settings
        .get("kernel_name")
        .context("a case names no kernel")?
        .to_string();
    Ok(Launch {
        kernel: Some(kernel),
        grid,
        arguments: arguments.collect::<Result<_>>()?,
    })
}

/// `[buffer] TYPE[LENGTH] VALUE... [tolerance ...]`
fn argument(text: &str) -> Option<Argument> {
    let mut words = text
        .split_whitespace()
        .take_while(|&word| word != "tolerance")
        .peekable();
    let is_buffer = words.next_if_eq(&"buffer").is_some();
    let ty = words.next()?;
    let (ty, length) = ty
        .trim_end_matches(']')
        .split_once('[')
        .unwrap_or((ty, "1"));
    let scalar = ty.trim_end_matches(|c: char| c.is_ascii_digit());
    let width: usize = ty[scalar.len()..].parse().unwrap_or(1);
    let length: usize = length.parse().ok()?;
    let values: Vec<&str> = words
        .filter(|word| !word.eq_ignore_ascii_case("repeat"))
        .collect();
    let mut bytes = Vec::new();
    for index in 0..length * width.next_power_of_two() {
        let position =
            index / width.next_power_of_two() * width + index % width.next_power_of_two();
        bytes.extend(encode(scalar, values.get(position % values.len().max(1))?)?);
    }
    Some(match is_buffer {
        true if values[0].eq_ignore_ascii_case("null") => Argument::Local(bytes.len() as u32),
        true if width == 3 => Argument::Triples(
            [bytes, vec![0; SLACK_BYTES]].concat(),
            encode(scalar, "0")?.len(),
        ),
        true => Argument::Buffer([bytes, vec![0; SLACK_BYTES]].concat()),
        false => Argument::Value(bytes),
    })
}

fn encode(scalar: &str, word: &str) -> Option<Vec<u8>> {
    let word = word.to_ascii_lowercase();
    let (sign, digits) = word
        .strip_prefix('-')
        .map_or((1, word.trim_start_matches('+')), |rest| (-1, rest));
    let integer = match digits.strip_prefix("0x") {
        _ if matches!(digits, "null" | "random") => Some(0x5a),
        Some(hex) => i128::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    };
    let float = || {
        let Some((mantissa, exponent)) = digits
            .strip_prefix("0x")
            .and_then(|hex| hex.split_once('p'))
        else {
            return Some(
                f64::from(sign)
                    * digits
                        .parse()
                        .ok()
                        .or(integer.map(|integer| integer as f64))?,
            );
        };
        let places = mantissa
            .split_once('.')
            .map_or(0, |(_, fraction)| 4 * fraction.len() as i32);
        let whole = u128::from_str_radix(&mantissa.replace('.', ""), 16).ok()? as f64;
        Some(f64::from(sign) * whole * 2f64.powi(-places) * 2f64.powi(exponent.parse().ok()?))
    };
    Some(match scalar.trim_start_matches('u') {
        "half" => half::f16::from_f64(float()?).to_le_bytes().into(),
        "float" => (float()? as f32).to_le_bytes().into(),
        "double" => float()?.to_le_bytes().into(),
        name => {
            let size = 1
                << ["char", "short", "int", "long"]
                    .iter()
                    .position(|&known| known == name)?;
            (i128::from(sign) * integer?).to_le_bytes()[..size].into()
        }
    })
}
