//! The host's part in a finding: the calls that launched a kernel, copied or allocated.

use std::fmt;
use std::path::Path;

use crate::lines::Line;
use crate::names::shortened;

/// One call on the host's stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostFrame {
    /// Demangled.
    pub function: Option<String>,
    /// The source file and line.
    pub line: Option<(String, u32)>,
    /// The path of the program or library.
    pub library: String,
    /// From where that is loaded.
    pub offset: u64,
}

/// A stack of the host. Naming its frames is slow, and so is left until a finding needs them.
pub trait HostStack: Send + Sync {
    /// Innermost first.
    fn frames(&self) -> Vec<HostFrame>;
}

/// What the host has to do with a site. Only `wavekit exec` knows the stacks.
#[derive(Clone, Debug, Default)]
pub(crate) struct HostSide {
    /// The host's function, where the site is a call of that and not an instruction.
    pub call: Option<&'static str>,
    /// The site's kernel and stream, where a finding spans streams.
    pub kernel: Option<String>,
    pub stream: Option<usize>,
    /// Of the launch or the call.
    pub stack: Vec<HostFrame>,
    /// Of the calls that allocated and freed the site's buffer.
    pub allocation: Vec<HostFrame>,
    pub release: Vec<HostFrame>,
}

impl HostFrame {
    pub(crate) fn source_line(&self) -> Option<Line> {
        let (file, number) = self.line.clone()?;
        Some(Line {
            file,
            number,
            text: String::new(),
        })
    }
}

/// Such as `` `main` at app.hip:20 ``, or `` `main` in app+0x1234 `` without debug information.
impl fmt::Display for HostFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.function {
            Some(name) => write!(f, "`{}`", shortened(name))?,
            None => f.write_str("a function")?,
        }
        match self.source_line() {
            Some(line) => write!(f, " at {line}"),
            None => {
                let file = Path::new(&self.library).file_name().unwrap_or_default();
                write!(f, " in {}+{:#x}", file.display(), self.offset)
            }
        }
    }
}
