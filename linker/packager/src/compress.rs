use wavekit_formats::Pieces;
use wavekit_formats::fat::compressed::{self, Compression};
use wavekit_formats::fat::{self, Form, Magic};

use crate::error::{Cause, Error};

/// Compresses one plain bundle, such as `build_bundle` makes. [`Binary::trim`](crate::Binary::trim)
/// compresses the bundles within other files.
pub fn compress(bundle: &[u8], compression: Compression) -> Result<Vec<u8>, Error> {
    match (Magic::of(bundle), &fat::scan(bundle)?[..]) {
        (Magic::Bundle, [only]) if only.form == Form::Bundle => {
            Ok(compressed::write(&Pieces::of(bundle), compression)?)
        }
        (Magic::DeviceElf, _) => Err(Cause::NotABundle.into()),
        _ => Err(Cause::NotOnePlainBundle.into()),
    }
}
