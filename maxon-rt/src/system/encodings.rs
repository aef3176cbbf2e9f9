//! Digests, Base64 and dates, each from its crate.

use std::io::Write;
use std::time::{Duration, SystemTime};

use base64::Engine;
use hmac::digest::KeyInit;
use hmac::{Hmac, Mac};
use sha2::{Digest, Sha256, Sha512};
use subtle::ConstantTimeEq;

use crate::values::{Array, Heap, Owned, Str};

/// `MX_DIGEST_…`: a hash function.
#[repr(i64)]
#[allow(dead_code, reason = "generated code makes the cases")]
pub enum Algorithm {
    Sha256,
    Sha512,
}

pub fn sha512(heap: &Heap, bytes: &[u8]) -> Owned<Array<u8>> {
    Array::create(heap, &Sha512::digest(bytes))
}

pub fn hmac(heap: &Heap, algorithm: Algorithm, key: &[u8], message: &[u8]) -> Owned<Array<u8>> {
    fn sign<M: Mac + KeyInit>(heap: &Heap, key: &[u8], message: &[u8]) -> Owned<Array<u8>> {
        let mac = <M as Mac>::new_from_slice(key).expect("HMAC takes a key of any length");
        Array::create(heap, &mac.chain_update(message).finalize().into_bytes())
    }
    match algorithm {
        Algorithm::Sha256 => sign::<Hmac<Sha256>>(heap, key, message),
        Algorithm::Sha512 => sign::<Hmac<Sha512>>(heap, key, message),
    }
}

/// The time that this takes depends on the lengths alone.
pub fn are_equal(a: &[u8], b: &[u8]) -> bool {
    a.ct_eq(b).into()
}

/// The standard alphabet with padding, on the processor's vector instructions where the crate has code for them.
fn base64() -> &'static impl Engine {
    cfg_select! {
        any(target_arch = "x86_64", target_arch = "aarch64") => {
            use base64::engine::{Simd, general_purpose::PAD};
            static ENGINE: std::sync::LazyLock<Simd> = std::sync::LazyLock::new(|| Simd::standard(PAD));
            &*ENGINE
        }
        _ => &base64::prelude::BASE64_STANDARD,
    }
}

pub fn to_base64(heap: &Heap, bytes: &[u8]) -> Owned<Str> {
    Str::create(heap, base64().encode(bytes).as_bytes())
}

/// Empty if the text is not exactly what `to_base64` would write.
pub fn from_base64(heap: &Heap, text: &[u8]) -> Owned<Array<u8>> {
    Array::create(heap, &base64().decode(text).unwrap_or_default())
}

pub fn rfc3339_millis(heap: &Heap, unix_nanos: u64) -> Owned<Str> {
    let (time, mut text) = (SystemTime::UNIX_EPOCH + Duration::from_nanos(unix_nanos), [0; 24]);
    write!(&mut text[..], "{}", humantime::format_rfc3339_millis(time)).expect("64 bits reach only the year 2554");
    Str::create(heap, &text)
}
