//! Which kernels are checked.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use wavekit_emulator::Checks;
use wavekit_formats::demangle::demangled;
use wildmatch::WildMatch;

use crate::names::without_arguments;

/// Chooses the kernels that are checked. The others run at full speed.
///
/// A kernel is checked unless a rule ignores it. If there are rules that choose, it must also match
/// one of those. In a pattern, `*` stands for any text and `?` for one character.
///
/// It parses from text with a rule on each line, such as `ignore-kernel rocprim::*`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckFilter {
    /// Shared, since each launch has a copy of its options.
    rules: Option<Arc<Vec<(FilterRule, WildMatch)>>>,
}

/// What a [`CheckFilter`] does with the kernels that match a pattern.
///
/// The pattern for a kernel matches its symbol, its demangled name, or that without arguments. The
/// pattern for a library matches the path of a file, its name, or that without `lib` and extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FilterRule {
    /// Chooses kernels by name.
    CheckKernel,
    /// Ignores kernels by name.
    IgnoreKernel,
    /// Chooses the kernels of a file.
    CheckLibrary,
    /// Ignores the kernels of a file.
    IgnoreLibrary,
}

const KEYWORDS: [(FilterRule, &str); 4] = [
    (FilterRule::CheckKernel, "check-kernel"),
    (FilterRule::IgnoreKernel, "ignore-kernel"),
    (FilterRule::CheckLibrary, "check-library"),
    (FilterRule::IgnoreLibrary, "ignore-library"),
];

impl FilterRule {
    fn ignores(self) -> bool {
        matches!(self, FilterRule::IgnoreKernel | FilterRule::IgnoreLibrary)
    }

    fn is_about_kernel(self) -> bool {
        matches!(self, FilterRule::CheckKernel | FilterRule::IgnoreKernel)
    }
}

impl CheckFilter {
    /// Adds a rule.
    pub fn add(&mut self, rule: FilterRule, pattern: &str) {
        Arc::make_mut(self.rules.get_or_insert_default()).push((rule, WildMatch::new(pattern)));
    }

    /// Adds the rules of another filter.
    pub fn extend(&mut self, other: &CheckFilter) {
        for (rule, pattern) in other.rules() {
            self.add(*rule, &pattern.to_string());
        }
    }

    fn rules(&self) -> &[(FilterRule, WildMatch)] {
        self.rules.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Whether it has no rules, and so admits every kernel.
    pub fn is_empty(&self) -> bool {
        self.rules().is_empty()
    }

    /// Whether the kernel with this symbol is checked. `files` are those that it comes from.
    pub fn admits(&self, symbol: &str, files: &[&str]) -> bool {
        if self.is_empty() {
            return true;
        }
        let name = demangled(symbol);
        let bare = without_arguments(&name);
        let file_names = Vec::from_iter(files.iter().flat_map(|path| names_of_file(path)));
        self.decide(self.rules().iter(), &[symbol, &name, &bare], &file_names)
    }

    /// Whether what the host's code in this file does is checked. Rules for kernels have no say.
    #[doc(hidden)]
    pub fn admits_library(&self, path: &str) -> bool {
        let rules = (self.rules().iter()).filter(|(rule, _)| !rule.is_about_kernel());
        self.decide(rules, &[], &names_of_file(path))
    }

    /// Those of `checks` that a kernel runs with.
    #[doc(hidden)]
    pub fn checks_for(&self, checks: Checks, symbol: &str, files: &[&str]) -> Checks {
        match checks == Checks::NONE || self.admits(symbol, files) {
            true => checks,
            false => Checks::NONE,
        }
    }

    fn decide<'a>(
        &self,
        rules: impl Iterator<Item = &'a (FilterRule, WildMatch)>,
        kernel_names: &[&str],
        file_names: &[&str],
    ) -> bool {
        let mut is_chosen = None;
        for (rule, pattern) in rules {
            let names = match rule.is_about_kernel() {
                true => kernel_names,
                false => file_names,
            };
            let is_match = names.iter().any(|name| pattern.matches(name));
            if !rule.ignores() {
                *is_chosen.get_or_insert(false) |= is_match;
            } else if is_match {
                return false;
            }
        }
        is_chosen.unwrap_or(true)
    }
}

/// Such as `/usr/lib/librocblas.so.4`, `librocblas.so.4`, `librocblas` and `rocblas`.
fn names_of_file(path: &str) -> [&str; 4] {
    let name = Path::new(path).file_name().and_then(|name| name.to_str());
    let name = name.unwrap_or(path);
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    [path, name, stem, stem.strip_prefix("lib").unwrap_or(stem)]
}

/// A line of a [`CheckFilter`] that is no rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct FilterError {
    line: usize,
    cause: String,
}

/// Blank lines, and those that start with `#`, are skipped.
impl FromStr for CheckFilter {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<CheckFilter, FilterError> {
        let mut filter = CheckFilter::default();
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        for (line, text) in (1..).zip(lines) {
            if text.is_empty() || text.starts_with('#') {
                continue;
            }
            let (word, pattern) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            let cause = match KEYWORDS.iter().find(|(_, keyword)| *keyword == word) {
                Some(_) if pattern.is_empty() => format!("`{word}` needs a pattern"),
                Some(&(rule, _)) => {
                    filter.add(rule, pattern.trim_start());
                    continue;
                }
                None => format!(
                    "there is no rule `{word}`; a line starts with one of {}",
                    KEYWORDS.map(|(_, keyword)| keyword).join(", ")
                ),
            };
            return Err(FilterError { line, cause });
        }
        Ok(filter)
    }
}

/// Shows the text that parses to it.
impl fmt::Display for CheckFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (rule, pattern) in self.rules() {
            for (_, keyword) in KEYWORDS.iter().filter(|(known, _)| known == rule) {
                writeln!(f, "{keyword} {pattern}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `lib::scale<float>(float*)`
    const SCALE: &str = "_ZN3lib5scaleIfEEvPT_";
    const BLAS: &str = "/opt/rocm/lib/librocblas.so.4";

    fn admits(rules: &str) -> bool {
        let filter: CheckFilter = rules.parse().unwrap();
        assert_eq!(filter.to_string().parse().as_ref(), Ok(&filter));
        filter.admits(SCALE, &[BLAS])
    }

    #[test]
    fn each_form_of_a_name_matches() {
        for pattern in [SCALE, "lib::scale", "lib::*", "*scale<float>*", "*::s?ale"] {
            assert!(!admits(&format!("ignore-kernel {pattern}")), "{pattern}");
            assert!(admits(&format!("check-kernel {pattern}")), "{pattern}");
        }
        for pattern in ["rocblas", "librocblas", "librocblas.so*", "/opt/rocm/*"] {
            assert!(!admits(&format!("ignore-library {pattern}")), "{pattern}");
        }
        assert!(admits("ignore-kernel sca\nignore-library blas"));
    }

    #[test]
    fn any_choice_suffices_and_ignoring_wins() {
        assert!(!admits("check-kernel other"));
        assert!(admits("check-kernel other\ncheck-library rocblas"));
        assert!(!admits("check-kernel lib::*\nignore-library rocblas"));
    }

    #[test]
    fn files_as_people_save_them_parse() {
        assert!(!admits(
            "\u{feff}# Not ours.\r\n\r\n  ignore-library\trocblas \r\n"
        ));
        let error = "\nignore x".parse::<CheckFilter>().unwrap_err().to_string();
        assert!(error.starts_with("line 2: there is no rule `ignore`"));
    }
}
