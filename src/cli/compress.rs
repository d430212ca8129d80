//! The flags of every command that can compress a bundle.

use anyhow::Result;
use clap::Args;
use wavekit::binaries::{Compression, CompressionVersion as Version, compress};

use crate::terminal;

#[derive(Args)]
#[command(next_help_heading = "Compressing")]
pub struct CompressFlags {
    /// Compress each bundle with zstd; HIP reads that from 6.2 on
    #[arg(long)]
    compress: bool,
    /// From 1, the fastest, to 19, the smallest
    #[arg(long, value_name = "N", requires = "compress", default_value_t = Compression::DEFAULT_LEVEL)]
    #[arg(value_parser = clap::value_parser!(i32).range(1..=19))]
    compress_level: i32,
    /// The version of the compressed format; HIP 6.3 does not read 3
    #[arg(long, value_name = "2|3", requires = "compress", default_value_t = 2)]
    #[arg(value_parser = clap::value_parser!(u8).range(2..=3))]
    compress_version: u8,
}

impl CompressFlags {
    pub fn compression(&self) -> Option<Compression> {
        let version = if self.compress_version == 3 {
            Version::V3
        } else {
            Version::V2
        };
        self.compress.then_some(Compression {
            version,
            level: self.compress_level,
        })
    }

    /// A plain bundle as it is to be written.
    pub fn apply(&self, bundle: Vec<u8>) -> Result<Vec<u8>> {
        let Some(compression) = self.compression() else {
            return Ok(bundle);
        };
        let compressed = compress(&bundle, compression)?;
        self.note_runtime();
        Ok(compressed)
    }

    pub fn note_runtime(&self) {
        match self.compression().map(|compression| compression.version) {
            Some(Version::V2) => terminal::note("note: compressed bundles need HIP 6.2 or later"),
            Some(Version::V3) => {
                terminal::note("note: compressed bundles of version 3 need a later HIP than 6.3")
            }
            None => {}
        }
    }
}
