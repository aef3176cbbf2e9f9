//! Digests, Base64 and dates. Every array has one-byte elements.

use crate::green::Cx;
use crate::system::encodings::{self, Algorithm};
use crate::values::{Array, Owned, Str};

#[unsafe(no_mangle)]
extern "C" fn mx_sha512(cx: Cx, bytes: &Array<u8>) -> Owned<Array<u8>> {
    encodings::sha512(cx.heap(), bytes.elements())
}

/// `algorithm` is an `MX_DIGEST_` constant.
#[unsafe(no_mangle)]
extern "C" fn mx_hmac(cx: Cx, algorithm: Algorithm, key: &Array<u8>, message: &Array<u8>) -> Owned<Array<u8>> {
    encodings::hmac(cx.heap(), algorithm, key.elements(), message.elements())
}

/// Takes a time that depends on the lengths alone.
#[unsafe(no_mangle)]
extern "C" fn mx_constant_time_equal(_: Cx, a: &Array<u8>, b: &Array<u8>) -> bool {
    encodings::are_equal(a.elements(), b.elements())
}

#[unsafe(no_mangle)]
extern "C" fn mx_base64_encode(cx: Cx, bytes: &Array<u8>) -> Owned<Str> {
    encodings::to_base64(cx.heap(), bytes.elements())
}

/// Empty if the text is invalid.
#[unsafe(no_mangle)]
extern "C" fn mx_base64_decode(cx: Cx, text: &Str) -> Owned<Array<u8>> {
    encodings::from_base64(cx.heap(), text.bytes())
}

/// The instant is read as unsigned.
#[unsafe(no_mangle)]
extern "C" fn mx_rfc3339_millis(cx: Cx, unix_nanos: i64) -> Owned<Str> {
    encodings::rfc3339_millis(cx.heap(), unix_nanos as u64)
}
