//! Writes a kernel as OpenCL C, with its launch and results in the notation of written tests.
//! Only what the body mentions is declared.

use std::collections::BTreeSet;
use std::fmt;

use super::interpret::Results;
use super::tree::*;
use crate::job::ViewKind;
use crate::number::{Number, Scalar};

pub fn test(kernel: &Kernel, results: &Results) -> String {
    let mut printer = Printer { kernel, used: Used::default(), body: String::new(), depth: 0 };
    printer.block(&kernel.body);
    printer.finish(results)
}

#[derive(Default)]
struct Used {
    parameters: BTreeSet<usize>,
    variables: BTreeSet<usize>,
    arrays: BTreeSet<usize>,
    pointers: BTreeSet<usize>,
    sub_groups: bool,
}

struct Printer<'a> {
    kernel: &'a Kernel,
    used: Used,
    body: String,
    depth: usize,
}

impl Printer<'_> {
    fn finish(self, results: &Results) -> String {
        let kernel = self.kernel;
        let mut text =
            "//: options -cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt".to_owned();
        if kernel.promises_uniform_groups && kernel.range.is_uniform() {
            text += " -cl-uniform-work-group-size";
        }
        text += &format!("\n//: launch test {}\n", kernel.range);
        let (parameters, directives): (Vec<_>, String) =
            self.arguments(results).into_iter().unzip();
        text += &directives;
        text += "#pragma OPENCL FP_CONTRACT OFF\n";
        if self.body.contains("scramble") {
            text +=
                "__attribute__((noinline)) uint scramble(uint v) { return v * 69069 ^ v >> 7; }\n";
        }
        let aliases = self.used.arrays.iter().map(|&index| alias_text(kernel, index));
        text.extend(aliases.filter_map(|alias| alias.type_definition));
        if self.used.sub_groups {
            text +=
                &format!("__attribute__((intel_reqd_sub_group_size({})))\n", kernel.sub_group_size);
        }
        text += &format!("kernel void test({}) {{\n", parameters.join(", "));
        text.extend(self.declarations().iter().map(|line| format!("    {line}\n")));
        text + &self.body + "}\n"
    }

    /// Each as its parameter and its directive.
    fn arguments(&self, results: &Results) -> Vec<(String, String)> {
        let mut arguments = Vec::new();
        for &index in &self.used.arrays {
            let array = &self.kernel.arrays[index];
            let scalar = array.scalar.name();
            let directive = match array.declaration {
                Declaration::Alias { .. } => {
                    arguments.extend(alias_text(self.kernel, index).argument);
                    continue;
                }
                Declaration::Argument => format!("local {}", array.length * array.scalar.bytes()),
                _ if array.is_buffer() => {
                    let result = &results[index];
                    let initial = array.initial_formula();
                    let after = result.changed.as_deref().map(wrapped).unwrap_or_default();
                    format!("{scalar} a{index}[{}] = {initial}{after}", result.length)
                }
                _ => continue,
            };
            arguments.push((
                format!("{} {scalar} *a{index}", array.space),
                format!("//: {directive}\n"),
            ));
        }
        for &index in &self.used.parameters {
            let (scalar, value) = self.kernel.parameters[index];
            let parameter = format!("{} n{index}", scalar.name());
            arguments.push((parameter.clone(), format!("//: {parameter} = {value}\n")));
        }
        arguments
    }

    fn declarations(&self) -> Vec<String> {
        let (mut lines, mut members, mut member_values) = (Vec::new(), String::new(), Vec::new());
        for &index in &self.used.arrays {
            let array = &self.kernel.arrays[index];
            let declarator = format!("{} a{index}[{}]", array.scalar.name(), array.length);
            let values = || {
                let values = (0..array.length).map(|i| literal(array.scalar, array.initial(i)));
                format!("{{{}}}", values.collect::<Vec<_>>().join(", "))
            };
            match (array.space, array.declaration) {
                (_, Declaration::Alias { .. }) => {
                    lines.extend(alias_text(self.kernel, index).declaration)
                }
                (Space::Local, Declaration::Plain) => lines.push(format!("local {declarator};")),
                (Space::Private, Declaration::Member) => {
                    members += &format!(" {declarator};");
                    member_values.push(values());
                }
                (Space::Private, _) => lines.push(format!("{declarator} = {};", values())),
                _ => {}
            }
        }
        if !members.is_empty() {
            lines.push(format!(
                "struct {{{members} }} s = {{{}}}, spare = s;",
                member_values.join(", ")
            ));
        }
        for &index in &self.used.variables {
            lines.push(format!("{} v{index} = 0;", self.kernel.variables[index]));
        }
        for &index in &self.used.pointers {
            let Pointer { target, generic } = self.kernel.pointers[index];
            let array = &self.kernel.arrays[target];
            let space = if generic { String::new() } else { format!("{} ", array.space) };
            lines.push(format!(
                "{space}{} *p{index} = {};",
                array.scalar.name(),
                self.array_name(target)
            ));
        }
        lines
    }

    fn array_name(&self, index: usize) -> String {
        match self.kernel.arrays[index].declaration {
            Declaration::Member => format!("s.a{index}"),
            _ => format!("a{index}"),
        }
    }

    fn base(&mut self, base: Base) -> String {
        match base {
            Base::Array(index) => {
                self.used.arrays.extend([index, self.kernel.storage(index).0]);
                self.array_name(index)
            }
            Base::Pointer(index) => {
                self.used.pointers.insert(index);
                self.base(Base::Array(self.kernel.pointers[index].target));
                format!("p{index}")
            }
        }
    }

    fn variable(&mut self, index: usize) -> String {
        self.used.variables.insert(index);
        format!("v{index}")
    }

    /// An access as an lvalue, unless it is a call of `vload` or `vstore`.
    fn place(&mut self, base: Base, access: Access, ty: Type, index: &str) -> Option<String> {
        let base = self.base(base);
        match (ty.lanes, access) {
            (_, Access::VolatileLocal) => Some(format!("((volatile local {ty} *){base})[{index}]")),
            (1, _) => Some(format!("{base}[{index}]")),
            (_, Access::PointerCast) => Some(format!("((global {ty} *){base})[{index}]")),
            (_, Access::Function) => None,
        }
    }

    fn line(&mut self, line: &str) {
        self.body += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    fn block(&mut self, block: &[Statement]) {
        self.depth += 1;
        block.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement) {
        let operands: Vec<_> = statement.operands.iter().map(|e| self.expression(e)).collect();
        let blocks = &statement.blocks;
        let last_line = match statement.action {
            Action::Assign(variable, lane) => {
                let lane = lane.map(|lane| format!(".s{lane:x}")).unwrap_or_default();
                format!("{}{lane} = {};", self.variable(variable), operands[0])
            }
            Action::AssignElement(variable) => {
                format!("{}[{}] = {};", self.variable(variable), operands[0], operands[1])
            }
            Action::Store(base, access) => {
                let (index, value, ty) = (&operands[0], &operands[1], statement.operands[1].ty);
                match self.place(base, access, ty, index) {
                    Some(place) => format!("{place} = {value};"),
                    None => format!("vstore{}({value}, {index}, {});", ty.lanes, self.base(base)),
                }
            }
            Action::Point(pointer, base) => {
                format!(
                    "{} = {} + {};",
                    self.base(Base::Pointer(pointer)),
                    self.base(base),
                    operands[0]
                )
            }
            Action::Atomic(atomic, array) => {
                let address = format!("{} + {}", self.base(Base::Array(array)), operands[0]);
                let value = &operands[1];
                match atomic {
                    Atomic::Ticket => {
                        format!("atomic_add({address} + 1, {atomic}({address}) + {value});")
                    }
                    _ => format!("{atomic}({address}, {value});"),
                }
            }
            Action::CopyStruct { restore } => {
                let mut arrays = self.kernel.arrays.iter();
                self.used.arrays.extend(arrays.position(|a| a.declaration == Declaration::Member));
                if restore { "s = spare;" } else { "spare = s;" }.to_owned()
            }
            Action::If => {
                self.line(&format!("if ({}) {{", operands[0]));
                self.block(&blocks[0]);
                if !blocks[1].is_empty() {
                    self.line("} else {");
                    self.block(&blocks[1]);
                }
                "}".to_owned()
            }
            Action::Loop { counter, tests_first } => {
                let counter = self.variable(counter);
                let (first, condition, next) = (&operands[0], &operands[1], &operands[2]);
                let (head, tail) = match tests_first {
                    true => (
                        format!("for ({counter} = {first}; {condition}; {counter} = {next}) {{"),
                        "}".to_owned(),
                    ),
                    false => (
                        format!("{counter} = {first}; do {{"),
                        format!("}} while ({counter} = {next}, {condition});"),
                    ),
                };
                self.line(&head);
                self.block(&blocks[0]);
                tail
            }
            Action::Switch(ref labels) => {
                self.line(&format!("switch ({}) {{", operands[0]));
                for (label, block) in labels.iter().zip(blocks) {
                    self.line(
                        &label.map_or("default:;".to_owned(), |label| format!("case {label}:;")),
                    );
                    self.block(block);
                }
                "}".to_owned()
            }
            Action::Break => "break;".to_owned(),
            Action::Continue => "continue;".to_owned(),
            Action::Return => "return;".to_owned(),
            Action::Goto(label) => format!("goto label{label};"),
            Action::Label(label) => format!("label{label}:;"),
            Action::Barrier { orders_global } => {
                let global = if orders_global { " | CLK_GLOBAL_MEM_FENCE" } else { "" };
                format!("barrier(CLK_LOCAL_MEM_FENCE{global});")
            }
            Action::Collective(party, collective, variable) => {
                self.used.sub_groups |= party == Party::SubGroup;
                let after = match (party, collective) {
                    (Party::Group, Collective::Broadcast) => {
                        ", 0".repeat(self.kernel.range.global.len() - 1) + ")"
                    }
                    (_, Collective::Any | Collective::All) => ") != 0".to_owned(),
                    _ => ")".to_owned(),
                };
                format!(
                    "{} = {party}_{collective}({}{after};",
                    self.variable(variable),
                    operands.join(", ")
                )
            }
        };
        self.line(&last_line);
    }

    /// The text has just the expression's type, and binds as tightly as a cast.
    fn expression(&mut self, expression: &Expression) -> String {
        let operands: Vec<_> = expression.operands.iter().map(|e| self.expression(e)).collect();
        let (ty, all) = (expression.ty, operands.join(", "));
        let is_promoted = ty.lanes == 1 && ty.scalar.bytes() < 4;
        let narrowed = |text: String| {
            if is_promoted { format!("({ty})({text})") } else { format!("({text})") }
        };
        match expression.operation {
            Operation::Constant(value) if ty.lanes == 1 => literal(ty.scalar, value),
            Operation::Constant(value) => format!("({ty})({})", literal(ty.scalar, value)),
            Operation::Variable(index) => self.variable(index),
            Operation::Parameter(index) => {
                self.used.parameters.insert(index);
                format!("n{index}")
            }
            Operation::Query(query, dimension) => {
                self.used.sub_groups |= query.is_about_sub_groups();
                match query.takes_dimension() {
                    true => format!("{query}({dimension})"),
                    false => format!("{query}()"),
                }
            }
            Operation::Load(base, access) => self
                .place(base, access, ty, &all)
                .unwrap_or_else(|| format!("vload{}({all}, {})", ty.lanes, self.base(base))),
            Operation::Arithmetic(operator) => narrowed(operands.join(&format!(" {operator} "))),
            Operation::Compare(operator) => narrowed(operands.join(&format!(" {operator} "))),
            Operation::And => narrowed(operands.join(" && ")),
            Operation::Or => narrowed(operands.join(" || ")),
            Operation::Choose => {
                narrowed(format!("{} ? {} : {}", operands[0], operands[1], operands[2]))
            }
            Operation::Convert if ty.lanes == 1 => format!("({ty}){all}"),
            Operation::Convert => format!("convert_{ty}({all})"),
            Operation::ConvertSaturating => format!("convert_{ty}_sat({all})"),
            Operation::Reinterpret => format!("as_{ty}({all})"),
            Operation::Call(function) => format!("{function}({all})"),
            Operation::Swizzle(ref lanes) => {
                format!(
                    "({all}).s{}",
                    lanes.iter().map(|lane| format!("{lane:x}")).collect::<String>()
                )
            }
            Operation::Element => format!("({})[{}]", operands[0], operands[1]),
            Operation::Compose => format!("({ty})({all})"),
        }
    }
}

/// What brings an alias into a kernel. All is empty for any other array.
#[derive(Default)]
struct AliasText {
    type_definition: Option<String>,
    /// The parameter and its directive.
    argument: Option<(String, String)>,
    declaration: Option<String>,
}

fn alias_text(kernel: &Kernel, index: usize) -> AliasText {
    let Array { scalar, declaration: Declaration::Alias { owner, offset, route }, .. } =
        kernel.arrays[index]
    else {
        return AliasText::default();
    };
    let (pointer, bytes) = (format!("global {} *", scalar.name()), offset * scalar.bytes());
    let argument = |parameter: String, kind: ViewKind| {
        let offset = if bytes == 0 { String::new() } else { format!(" + {bytes}") };
        Some((parameter, format!("//: {} a{owner}{offset}\n", kind.name())))
    };
    let direct = |kind| (argument(format!("{pointer}a{index}"), kind), None);
    let indirect = |ty: &str, kind, value| (argument(format!("{ty}b{index}"), kind), Some(value));
    let (argument, value) = match route {
        Route::SameBuffer => direct(ViewKind::Alias),
        Route::OverlappingBuffer => direct(ViewKind::Overlap),
        Route::SubBuffer => direct(ViewKind::SubBuffer),
        Route::StructArgument => {
            indirect(&format!("view{index} "), ViewKind::Address, format!("b{index}.data"))
        }
        Route::IntegerArgument => {
            indirect("ulong ", ViewKind::Address, format!("({pointer})b{index}"))
        }
        Route::PointerBuffer => {
            indirect(&format!("{pointer}global *"), ViewKind::StoredAddress, format!("*b{index}"))
        }
        Route::IntegerBuffer => {
            indirect("constant ulong *", ViewKind::StoredAddress, format!("({pointer})*b{index}"))
        }
        Route::VolatileVariable => (None, Some(format!("a{owner} + {offset}"))),
        Route::IntegerRoundTrip => (None, Some(format!("({pointer})((ulong)a{owner} + {bytes})"))),
    };
    let qualifier = if route == Route::VolatileVariable { "volatile " } else { "" };
    AliasText {
        type_definition: (route == Route::StructArgument)
            .then(|| format!("typedef struct {{ {pointer}data; }} view{index};\n")),
        argument,
        declaration: value.map(|value| format!("{pointer}{qualifier}a{index} = {value};")),
    }
}

fn literal(scalar: Scalar, value: Number) -> String {
    match scalar {
        Scalar::Int | Scalar::Long if value.integer() == scalar.limits().0 => {
            format!("{}_MIN", scalar.name().to_uppercase())
        }
        Scalar::Int | Scalar::Double => value.to_string(),
        Scalar::Uint => format!("{value}u"),
        Scalar::Long => format!("{value}L"),
        Scalar::Ulong => format!("{value}UL"),
        Scalar::Float => format!("{value}f"),
        _ => format!("({}){value}", scalar.name()),
    }
}

/// The expected contents of a buffer, on continuation lines.
fn wrapped(values: &[Number]) -> String {
    let mut lines = vec![" ->".to_owned(), "//:  ".to_owned()];
    for value in values {
        match lines.last_mut() {
            Some(line) if line.len() < 76 => *line += &format!(" {value},"),
            _ => lines.push(format!("//:   {value},")),
        }
    }
    lines.join("\n").trim_end_matches(',').to_owned()
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            1 => f.write_str(self.scalar.name()),
            lanes => write!(f, "{}{lanes}", self.scalar.name()),
        }
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["global", "constant", "local", "private"][*self as usize])
    }
}
