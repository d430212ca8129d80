//! Compressed bundles: a header, and then one zlib or zstd stream that holds a whole plain bundle.

use std::fmt;
use std::io::{self, Read, Write};

use flate2::bufread::ZlibDecoder;
use md5::{Digest, Md5};
use zstd::zstd_safe::{self, CParameter, zstd_sys::ZSTD_ErrorCode};

use crate::bytes::{field, slice, word};
use crate::{FormatError, Pieces};

pub(super) const MAGIC: &[u8] = b"CCOB";

/// The most that one bundle may expand to, which is also the most that version 2 can state.
const MAX_PLAIN_SIZE: u64 = u32::MAX as u64;

/// The longest window that zstd's streaming decoders take without being asked to.
const MAX_WINDOW_LOG: u32 = 27;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    Zlib = 0,
    Zstd = 1,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Method::Zlib => "zlib",
            Method::Zstd => "zstd",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: u16,
    pub method: Method,
    pub plain_size: u64,
    /// The first half of the plain bundle's MD5.
    hash: [u8; 8],
    /// Where the stream begins.
    size: usize,
}

/// The versions that can be written. HIP would misread the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Version {
    #[default]
    V2 = 2,
    V3 = 3,
}

/// How to compress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compression {
    pub version: Version,
    /// zstd's.
    pub level: i32,
}

impl Compression {
    pub const DEFAULT_LEVEL: i32 = 9;
}

impl Default for Compression {
    fn default() -> Compression {
        Compression {
            version: Version::default(),
            level: Compression::DEFAULT_LEVEL,
        }
    }
}

/// The header of the compressed bundle that `bytes` begin with, and where that ends.
pub(super) fn read(bytes: &[u8]) -> Result<(Header, usize), FormatError> {
    const WHAT: &str = "the compressed bundle's header";
    let start = slice(bytes, 0, 8, WHAT)?;
    let [version, method] = [4, 6].map(|offset| u16::from_le_bytes(field(start, offset)));
    let unsupported = |what, at| {
        Err(FormatError::Unsupported(format!(
            "{what}, as byte {at} has it,"
        )))
    };
    let method = match method {
        0 => Method::Zlib,
        1 => Method::Zstd,
        _ => return unsupported(format!("compression method {method}"), 6),
    };
    let size = match version {
        1 => 20,
        2 => 24,
        3 => 32,
        _ => return unsupported(format!("compressed bundle v{version}"), 4),
    };
    let fields = slice(bytes, 0, size as u64, WHAT)?;
    let short = |offset| u64::from(u32::from_le_bytes(field(fields, offset)));
    let (total, plain_size) = match version {
        1 => (None, short(8)),
        2 => (Some(short(8)), short(12)),
        _ => (Some(word(fields, 8)), word(fields, 16)),
    };
    if plain_size > MAX_PLAIN_SIZE {
        let claim = format_args!(
            "the bundle claims to expand to {plain_size} bytes, and the limit is 4 GiB"
        );
        return Err(FormatError::damaged(16, claim));
    }
    let header = Header {
        version,
        method,
        plain_size,
        hash: field(fields, size - 8),
        size,
    };
    let end = match total {
        Some(total) if total < size as u64 => {
            return Err(FormatError::damaged(8, "the bundle ends within its header"));
        }
        Some(total) => slice(bytes, 0, total, "the compressed bundle")?.len(),
        None => {
            size + header
                .measure(&bytes[size..])
                .map_err(|error| header.bad_stream(error))?
        }
    };
    Ok((header, end))
}

impl Header {
    /// The length of a stream, which version 1 does not state.
    fn measure(&self, stream: &[u8]) -> io::Result<usize> {
        match self.method {
            Method::Zstd => zstd_safe::find_frame_compressed_size(stream).map_err(zstd_error),
            Method::Zlib => {
                let mut decoder = ZlibDecoder::new(stream).take(self.plain_size + 1);
                io::copy(&mut decoder, &mut io::sink())?;
                Ok(decoder.get_ref().total_in() as usize)
            }
        }
    }

    /// `bytes` are the whole compressed bundle.
    pub(super) fn expand(&self, bytes: &[u8]) -> Result<Vec<u8>, FormatError> {
        let stream = &bytes[self.size..];
        let limit = self.plain_size + 1;
        let mut plain = Vec::new();
        match self.method {
            Method::Zlib => ZlibDecoder::new(stream)
                .take(limit)
                .read_to_end(&mut plain)
                .map(drop),
            Method::Zstd => expand_zstd(stream, limit as usize, &mut plain),
        }
        .map_err(|error| self.bad_stream(error))?;
        if plain.len() as u64 != self.plain_size {
            return Err(self.bad_stream(format_args!(
                "it does not hold the stated {} bytes",
                self.plain_size
            )));
        }
        if !Md5::digest(&plain).starts_with(&self.hash) {
            return Err(self.bad_stream("what it holds does not match the stated hash"));
        }
        Ok(plain)
    }

    fn bad_stream(&self, cause: impl fmt::Display) -> FormatError {
        FormatError::damaged(
            self.size as u64,
            format_args!("the {} stream is bad: {cause}", self.method),
        )
    }
}

/// Both the header and the stream state sizes, and neither is believed: the buffer grows only once
/// it has been filled. Decoding in one call needs no window beside it.
fn expand_zstd(stream: &[u8], limit: usize, plain: &mut Vec<u8>) -> io::Result<()> {
    const TOO_SMALL: usize = (ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as usize).wrapping_neg();
    const LIKELY_RATIO: usize = 128;
    let mut room = stream.len().saturating_mul(LIKELY_RATIO).max(1 << 18);
    loop {
        *plain = Vec::new();
        plain.try_reserve_exact(room.min(limit))?;
        match zstd_safe::decompress(plain, stream) {
            Err(TOO_SMALL) if room < limit => room *= 4,
            result => return result.map(drop).map_err(zstd_error),
        }
    }
}

fn zstd_error(code: usize) -> io::Error {
    io::Error::other(zstd_safe::get_error_name(code))
}

/// Each target's code is much like the last one's, so the window is made long enough to reach back
/// to it.
pub fn write(plain: &Pieces, compression: Compression) -> Result<Vec<u8>, FormatError> {
    let too_large = || {
        FormatError::Unsupported(format!(
            "compressing a bundle of {} bytes, over 4 GiB,",
            plain.size()
        ))
    };
    let plain_size = u32::try_from(plain.size()).map_err(|_| too_large())?;
    let mut bytes = [
        MAGIC,
        &(compression.version as u16).to_le_bytes(),
        &(Method::Zstd as u16).to_le_bytes(),
    ]
    .concat();
    let width = if compression.version == Version::V2 {
        4
    } else {
        8
    };
    bytes.resize(8 + width, 0);
    bytes.extend(&u64::from(plain_size).to_le_bytes()[..width]);
    bytes.extend(&plain.iter().fold(Md5::new(), Md5::chain_update).finalize()[..8]);

    let compress = || {
        let mut encoder = zstd::Encoder::new(bytes, compression.level)?;
        encoder.set_pledged_src_size(Some(plain.size()))?;
        encoder.set_parameter(CParameter::EnableLongDistanceMatching(true))?;
        encoder.set_parameter(CParameter::WindowLog(MAX_WINDOW_LOG))?;
        plain
            .iter()
            .try_for_each(|piece| encoder.write_all(piece))?;
        encoder.finish()
    };
    let mut bytes = compress()
        .map_err(|error| FormatError::Unsupported(format!("compressing here ({error})")))?;
    let total = u32::try_from(bytes.len()).map_err(|_| too_large())?;
    bytes[8..12].copy_from_slice(&total.to_le_bytes());
    bytes.shrink_to_fit();
    Ok(bytes)
}
