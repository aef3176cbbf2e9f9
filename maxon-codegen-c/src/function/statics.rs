//! The data that a function declares for itself: source positions, constant text and tables, and closures.

use std::collections::BTreeMap;

use maxon_mir::ir::FunctionId;
use maxon_syntax::Span;
use rustc_hash::FxHashMap;

use crate::Input;
use crate::spelling::Speller;
use crate::support::Item;
use crate::text::declaration;

pub(super) struct Statics<'a> {
    input: Input<'a>,
    function: FunctionId,
    declarations: Vec<String>,
    /// The name of each constant, by its type and its initialiser.
    constants: FxHashMap<(String, String), String>,
    /// The sites that are defined in another unit, by their initialisers.
    sites: FxHashMap<String, usize>,
}

impl<'a> Statics<'a> {
    pub fn new(input: Input<'a>, function: FunctionId) -> Statics<'a> {
        Statics {
            input,
            function,
            declarations: Vec::new(),
            constants: FxHashMap::default(),
            sites: FxHashMap::default(),
        }
    }

    pub fn take_declarations(&mut self) -> Vec<String> {
        std::mem::take(&mut self.declarations)
    }

    /// The name of a static. `rest` follows the name in its declaration.
    pub fn constant(&mut self, ty: &str, stem: &str, rest: &str) -> String {
        let name = self.constants.entry((ty.into(), rest.into())).or_insert_with(|| {
            let name = format!("mx_{stem}_{}", self.declarations.len());
            self.declarations.push(format!("static {}{rest};", declaration(ty, &name)));
            name
        });
        name.clone()
    }

    /// The name of room in the frame for a closure, an array or a piece of text, which is a `struct` with this tag.
    pub fn room(&mut self, tag: &str) -> String {
        let name = format!("mx_room_{}", self.declarations.len());
        self.declarations.push(format!("struct {tag} {name};"));
        name
    }

    /// The name of room in the frame for so many values.
    pub fn elements(&mut self, ty: &str, count: usize) -> String {
        let name = format!("mx_room_{}", self.declarations.len());
        self.declarations.push(format!("{}[{count}];", declaration(ty, &name)));
        name
    }

    /// The name of a new `bool` variable.
    pub fn flag(&mut self) -> String {
        let name = format!("mx_ok_{}", self.declarations.len());
        self.declarations.push(format!("bool {name} = false;"));
        name
    }

    /// A pointer to the `MxSite` of a source position.
    pub fn site(&mut self, span: Span) -> String {
        let function = &self.input.program.functions[self.function];
        let Some(site) = Speller::new(self.input).site(function, span) else { return "NULL".into() };
        if self.input.is_one_unit {
            return format!("&{}", self.constant("const MxSite", "site", &format!(" = {site}")));
        }
        let next = self.sites.len();
        let number = *self.sites.entry(site).or_insert(next);
        format!("&{}", self.site_name(number))
    }

    fn site_name(&self, number: usize) -> String {
        format!("site{number}_{}", self.input.names.function(self.function))
    }

    /// The sites that have to be declared before the function.
    pub fn outer_sites(&self) -> impl Iterator<Item = Item> {
        let in_order: BTreeMap<_, _> = self.sites.iter().map(|(site, &number)| (number, site)).collect();
        in_order
            .into_iter()
            .map(|(number, site)| Item::Site { name: self.site_name(number), initializer: site.clone() })
    }
}
