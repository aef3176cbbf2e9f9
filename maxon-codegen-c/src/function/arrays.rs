//! Array literals: on the heap, or as tables in the frame or in static data.

use maxon_mir::ir::{Argument, LocalId, Operand};

use super::Writer;

impl Writer<'_> {
    pub fn array(&mut self, target: LocalId, items: &[Argument]) {
        let items = Vec::from_iter(items.iter().map(|item| item.value));
        let (element, count) = (self.c.ty(self.element_type(target)), items.len());
        if let Some(data) = self.static_elements(target, &items) {
            return self.assign(target, &format!("mx_array_from(cx, {data}, {count}, sizeof({element}))"));
        }
        let array = self.variable(target);
        self.line(format!("{array} = mx_array_with(cx, {count}, sizeof({element}));"));
        self.fill(target, &items);
        self.report_stores(target.into(), "0", &count.to_string());
    }

    pub fn table(&mut self, target: LocalId, items: &[Operand]) {
        let (element, count) = (self.c.ty(self.element_type(target)), items.len());
        if let Some(data) = self.static_elements(target, items) {
            let head = self.statics.constant("const MxArray", "table", &format!(" = MX_TABLE({data}, {count})"));
            return self.assign(target, &format!("(MxArray *)&{head}"));
        }
        let (head, data) = (self.statics.room("MxArray"), self.statics.elements(&element, count));
        let array = self.variable(target);
        self.line(format!("{head} = (MxArray)MX_TABLE({data}, {count});\n{array} = &{head};"));
        self.fill(target, items);
    }

    /// The name of a C array of the items, if there are some and C takes them all for constants.
    fn static_elements(&mut self, array: LocalId, items: &[Operand]) -> Option<String> {
        if items.is_empty() || !items.iter().all(|item| item.is_finite_constant()) {
            return None;
        }
        let values: Vec<_> = items.iter().map(|&item| self.element(array, item)).collect();
        let rows: Vec<_> = values.chunks(16).map(|row| row.join(", ")).collect();
        let ty = format!("const {}", self.c.ty(self.element_type(array)));
        Some(self.statics.constant(&ty, "elements", &format!("[] = {{{}}}", rows.join(",\n    "))))
    }

    fn fill(&mut self, array: LocalId, items: &[Operand]) {
        let (element, name) = (self.c.ty(self.element_type(array)), self.variable(array));
        for (index, &item) in items.iter().enumerate() {
            let value = self.element(array, item);
            self.line(format!("mx_at({element}, {name}, {index}) = {value};"));
        }
    }
}
