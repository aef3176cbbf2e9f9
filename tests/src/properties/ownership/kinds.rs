//! The ways in which a generated program can hold an `Item`, and the declarations that it needs for them.

/// A type that holds one `Item`. Its three pieces of code are about `holder` and `item`.
#[derive(PartialEq)]
pub struct Kind {
    pub name: &'static str,
    make: &'static str,
    pick: &'static str,
    put: &'static str,
    pub is_cloneable: bool,
    /// Whether the rules let it be a message's argument at all.
    pub can_be_sent: bool,
}

const fn kind(name: &'static str, make: &'static str, pick: &'static str, put: &'static str) -> Kind {
    Kind { name, make, pick, put, is_cloneable: true, can_be_sent: true }
}

pub const ITEM: &Kind = &KINDS[0];

pub const BOX: &Kind = &KINDS[1];

pub const KINDS: &[Kind] = &[
    kind("Item", "item", "holder", "holder.n = item.n"),
    kind("Box", "Box.of(item)", "holder.item", "holder.item = item"),
    kind("Items", "Items from [item]", "try holder.last() otherwise Item.of(0)", "holder.push(item)"),
    kind("Queue", "Queue from [item]", "try holder.first() otherwise Item.of(0)", "holder.prepend(item)"),
    kind("Table", "[\"a\": item]", "firstPair(holder).1", "holder.upsert(\"a\", value: item)"),
    kind("Pair", "(\"pair\", item)", "holder.1", "holder.1 = item"),
    kind("Desk", "Desk.of(item)", "holder.item", "holder.item = item"),
    kind("Slot", "Slot.full(item)", "inSlot(holder)", "fill(holder, other: item)"),
    kind(
        "Thins",
        "Thins from [Thin.of(item)]",
        "(try holder.last() otherwise Thin.of(Item.of(0))).item",
        "holder.push(Thin.of(item))",
    ),
    kind(
        "Deep",
        "deep(item)",
        "holder.value.value.value.value.value.item",
        "holder.value.value.value.value.value.item = item",
    ),
    kind(
        "Abyss",
        "Abyss.of(Cell12.of(Cell11.of(Cell10.of(Cell9.of(Cell8.of(Cell7.of(Cell6.of(deep(item)))))))))",
        "pickDeep(holder.value.value.value.value.value.value.value.value)",
        "putDeep(holder.value.value.value.value.value.value.value.value, item: item)",
    ),
    Kind { is_cloneable: false, ..kind("Holder", "Box.of(item)", "holder.held()", "holder.hold(item)") },
    Kind {
        can_be_sent: false,
        ..kind("Job", "Job.of(function() gives item)", "holder.run()", "holder.action = function() gives item")
    },
    Kind {
        is_cloneable: false,
        can_be_sent: false,
        ..kind("Chute", "chute(item)", "inChute(holder)", "swapInChute(holder, item: item)")
    },
];

/// The declarations for all kinds that `code` mentions.
pub fn prelude(code: &str) -> String {
    let is_needed = |kind: &&Kind| code.contains(kind.name) || (kind.name == "Deep" && code.contains("Abyss"));
    let operations = KINDS.iter().filter(is_needed).map(|kind| {
        let template = include_str!("kind.maxon").replace("$Kind", kind.name);
        template.replace("$make", kind.make).replace("$pick", kind.pick).replace("$put", kind.put)
    });
    operations.fold(include_str!("types.maxon").to_owned(), |all, more| all + &more)
}
