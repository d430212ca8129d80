use wavekit_formats::FormatError;
use wavekit_isa::Target;

/// Why a file cannot be loaded. The caller adds its name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error(transparent)]
    Format(#[from] FormatError),
    /// Each target that the file has, with why it does not fit.
    #[error("there is no code for {device}; the file has{}", list_misfits(misfits))]
    NoCode {
        device: Target,
        misfits: Vec<(String, String)>,
    },
    #[error(
        "{count} bundles in it have code for {device}; name a kernel, or take one out with `wavekit extract`"
    )]
    SeveralBundles { device: Target, count: usize },
    #[error(transparent)]
    NoKernel(#[from] NoSuchKernel),
    #[error("the entry labelled {label} holds code for {content}")]
    Mislabelled { label: Target, content: Target },
    #[error("this is a relocatable object, which must be linked first")]
    NotLinked,
    #[error("it refers to `{0}`, which it does not define")]
    Undefined(String),
    #[error(
        "kernel `{kernel}` has no descriptor: `{symbol}` is missing or is not 64 bytes of data"
    )]
    NoDescriptor { kernel: String, symbol: String },
}

fn list_misfits(misfits: &[(String, String)]) -> String {
    if misfits.is_empty() {
        return " no code for any AMD GPU".to_string();
    }
    misfits
        .iter()
        .fold(":".to_string(), |list, (target, reason)| {
            format!("{list}\n  {target}: {reason}")
        })
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no kernel `{name}`{}", match (nearest.is_empty(), *others) {
    (true, _) => ", nor any other".to_string(),
    (false, 0) => format!("; the kernels are `{}`", nearest.join("`, `")),
    (false, others) => format!("; the nearest of {} are `{}`", others + nearest.len(), nearest.join("`, `")),
})]
pub struct NoSuchKernel {
    name: String,
    nearest: Vec<String>,
    others: usize,
}

impl NoSuchKernel {
    pub fn new<'a>(name: &str, kernels: impl Iterator<Item = &'a str>) -> NoSuchKernel {
        const SHOWN: usize = 5;
        let start = |text: &str| text.chars().take(200).collect::<String>().to_lowercase();
        // A C++ kernel's name lies somewhere within its mangled one.
        let distance = |kernel: &str| {
            (
                !kernel.contains(name),
                strsim::osa_distance(&start(name), &start(kernel)),
            )
        };
        let mut kernels: Vec<&str> = kernels.collect();
        kernels.sort_by_cached_key(|kernel| (distance(kernel), *kernel));
        kernels.dedup();
        let nearest = kernels
            .iter()
            .take(SHOWN)
            .map(|kernel| kernel.to_string())
            .collect();
        NoSuchKernel {
            name: name.to_string(),
            nearest,
            others: kernels.len().saturating_sub(SHOWN),
        }
    }
}

/// Why a launch is refused. The caller adds the kernel's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    #[error("it takes {} argument{}, but was given {given}{}", expected.len(), if expected.len() == 1 { "" } else { "s" },
        expected.iter().map(|argument| format!("\n  {argument}")).collect::<String>())]
    ArgumentCount { expected: Vec<String>, given: usize },
    #[error("{argument}, but was given {given}")]
    Argument { argument: String, given: String },
    #[error("its arguments take {size} bytes, and the limit is {limit}")]
    ArgumentsTooLarge { size: u64, limit: u64 },
    #[error("it has a hidden argument of the kind `{0}`, which is not supported")]
    UnknownHidden(String),
    #[error("a grid has 1 to 3 dimensions, not {0}")]
    Dimensions(usize),
    #[error("the {what} has {given} dimensions, but the grid has only {grid}")]
    ExtraDimensions {
        what: &'static str,
        given: usize,
        grid: usize,
    },
    #[error("the {0} is 0 in one dimension")]
    Empty(&'static str),
    #[error("it requires groups of {required:?}, not {given:?}")]
    RequiredGroupSize { required: [u32; 3], given: [u32; 3] },
    #[error("it allows at most {limit} work-items in a group, not {given}")]
    GroupTooLarge { limit: u32, given: u128 },
    #[error("it was compiled for whole groups only, but {local:?} does not divide {global:?}")]
    PartialGroups { global: [u32; 3], local: [u32; 3] },
    #[error("it allows at most {limit} groups along {axis}, not {given}")]
    TooManyGroups { axis: char, limit: u32, given: u32 },
    #[error("it needs {needed} bytes of LDS, {fixed} of them its own, but {device} has {limit}")]
    TooMuchLds {
        needed: u64,
        fixed: u32,
        limit: u32,
        device: Target,
    },
}
