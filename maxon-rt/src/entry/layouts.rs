//! Has the C compiler confirm that each structure in the header is laid out as its twin in Rust is.

use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use crate::green::Context;
use crate::green::descriptors::{Program, ServiceType, Symbol, TaskType};
use crate::green::tasks::group::Group;
use crate::green::tasks::promise::Promise;
use crate::system::resource::Resource;
use crate::values::heap::{Bin, Block};
use crate::values::walk::{Root, Type};
use crate::values::{Array, Heap, Site, Str};

const HEADER: &str = include_str!("../../include/maxon_rt.h");

fn size_of_field<T, Field>(_: fn(&T) -> &Field) -> usize {
    size_of::<Field>()
}

/// Assertions on a C structure. `==` says that the Rust type is the whole of it, and `<=` that C sees only its start.
/// Each field has the same name on both sides, unless it is written `c: rust.path`. All must be listed: C refuses an
/// initializer that leaves one out.
macro_rules! layout {
    ($c:ident $relation:tt $rust:ty { $($field:ident $(: $($path:ident).+)?),+ }) => {{
        let (name, mut zeros) = (stringify!($c), Vec::new());
        let mut checks = format!("CHECK(sizeof({name}) {} {});\n", stringify!($relation), size_of::<$rust>());
        $(
            let (field, (offset, size)) = (stringify!($field), layout!(@place $rust, $($($path).+ ;)? $field ;));
            checks += &format!("CHECK(offsetof({name}, {field}) == {offset});\n");
            checks += &format!("CHECK(sizeof((({name} *)0)->{field}) == {size});\n");
            zeros.push("0");
        )+
        (name, checks + &format!("{name} whole_{}_{} = {{{}}};\n", line!(), size_of::<$rust>(), zeros.join(", ")))
    }};
    (@place $rust:ty, $($path:ident).+ ; $($ignored:tt)*) => {
        (offset_of!($rust, $($path).+), size_of_field(|it: &$rust| &it.$($path).+))
    };
}

#[test]
fn every_structure_has_the_same_layout_in_c() {
    let layouts = [
        layout!(MxArray == Array<u8> { count, length, capacity, data }),
        layout!(MxBin == Bin { head, room }),
        layout!(MxBlock == Block { next }),
        layout!(
            MxContext
                <= Context {
                    stack_limit: fiber.stack_limit,
                    heap: fiber.host,
                    site: fiber.site,
                    unwinding: fiber.unwinding
                }
        ),
        layout!(MxHeap <= Heap { bins }),
        layout!(MxHeap <= crate::green::Worker { bins: heap.bins }),
        layout!(
            MxProgram
                == Program {
                    abi_version,
                    init_globals,
                    main,
                    drop_globals,
                    spawns,
                    traces,
                    reactor,
                    scheduler,
                    symbols,
                    symbol_count
                }
        ),
        layout!(MxPromise <= Promise { count, task }),
        layout!(MxResource <= Resource<u8> { count: head.count, is_bound: head.is_bound, destroy }),
        layout!(MxResource <= Group { count: head.count, is_bound: head.is_bound, destroy }),
        layout!(MxRoot == Root { slot, type: kind, name }),
        layout!(MxServiceType == ServiceType { name, drop_state }),
        layout!(MxSite == Site { file, line, function }),
        layout!(MxString == Str { count, length, capacity, bytes }),
        layout!(MxSymbol == Symbol { symbol, name }),
        layout!(MxTaskType == TaskType { frame_size, run, abandon, drop_result, name, overlaps }),
        layout!(MxType == Type { name, trace, unshare, nature }),
        layout!(MxValue == super::library::CValue { kind, integer, real, data }),
    ];
    for declared in HEADER.lines().filter_map(|line| line.strip_prefix("typedef struct ")?.strip_suffix(" {")) {
        assert!(layouts.iter().any(|(name, _)| declared.ends_with(name)), "{declared} is not checked");
    }
    let checks: String = layouts.into_iter().map(|(_, checks)| checks).collect();
    let arguments = ["-std=c11", "-fsyntax-only", "-Werror=missing-field-initializers", "-xc", "-"];
    let mut cc = Command::new("cc").args(arguments).stdin(Stdio::piped()).spawn().unwrap();
    write!(cc.stdin.take().unwrap(), "{HEADER}#define CHECK(x) _Static_assert(x, #x)\n{checks}").unwrap();
    assert!(cc.wait().unwrap().success());
}
