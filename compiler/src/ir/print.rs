//! Functions as text, for people.

use std::fmt::{Display, Formatter, Result};

use super::graph::Graph;
use super::{Function, Value};

impl Function {
    fn list(&self, values: &[Value]) -> String {
        let show = |&value: &Value| match self[value].op {
            op if op.is_leaf() => format!("{op:?}"),
            _ => value.to_string(),
        };
        values.iter().map(show).collect::<Vec<_>>().join(", ")
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "function {}", self.name)?;
        for block in Graph::of(self).order {
            let data = &self.blocks[block];
            writeln!(out, "{block}({}):", self.list(&data.params))?;
            for &value in &data.body {
                let inst = &self[value];
                writeln!(
                    out,
                    "  {value}: {:?} = {:?} {}",
                    inst.ty,
                    inst.op,
                    self.list(&inst.args)
                )?;
            }
            write!(out, "  exit {}", self.list(data.exit.value.as_slice()))?;
            for edge in &data.exit.edges {
                write!(out, " -> {}({})", edge.to, self.list(&edge.args))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
