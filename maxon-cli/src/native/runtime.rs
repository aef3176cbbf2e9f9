//! The runtime that is embedded in the compiler.

/// The file name that emitted C includes.
pub(crate) const HEADER_NAME: &str = "maxon_rt.h";
pub(crate) const HEADER: &str = include_str!(concat!(env!("OUT_DIR"), "/maxon_rt.h"));

pub(crate) const ARCHIVE_NAME: &str = "libmaxon_rt.a";
pub(crate) static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libmaxon_rt.a"));

/// The linker takes nothing from this one unless the program uses TLS.
pub(crate) const TLS_ARCHIVE_NAME: &str = "libmaxon_tls.a";
pub(crate) static TLS_ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libmaxon_tls.a"));

/// A digest of the header and the archives.
pub(crate) const ID: &str = env!("MAXON_RUNTIME_ID");

/// What follows the archives on the linker's command line.
pub(crate) const LIBRARIES: &[&str] = &["-lm", "-lpthread", "-ldl"];
