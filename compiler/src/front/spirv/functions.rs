//! Functions, blocks, branches and calls. Each SPIR-V block becomes exactly one LLVM block.

use std::rc::Rc;

use rspirv::spirv::{Decoration, FunctionControl, FunctionParameterAttribute, LinkageType, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::global_symbol;
use super::parse::{Id, Instruction};
use super::translator::{Translator, Value, list, quoted};
use super::types::Type;
use super::{Result, constants};
use crate::front::tidy::KERNEL_BODY_PREFIX;

const DEBUG_UNIT: &str = "!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, emissionKind: LineTablesOnly, \
file: !DIFile(filename: \"<SPIR-V>\", directory: \".\"))
!1 = !{i32 2, !\"Debug Info Version\", i32 3}\n";

pub struct Function {
    pub symbol: String,
    pub result: Type,
    pub parameters: Vec<Parameter>,
    pub is_defined: bool,
}

impl Function {
    fn convention(&self) -> &'static str {
        if self.symbol.starts_with("@\"llvm.") { "" } else { "spir_func" }
    }
}

pub struct Parameter {
    pub id: Id,
    pub ty: Type,
    /// What it points to, if the callee gets a copy of that.
    pub copied: Option<Type>,
}

impl Parameter {
    pub fn with_name(&self, name: &str) -> String {
        match &self.copied {
            Some(pointee) => format!("{} byval({}) {name}", self.ty, pointee.stored()),
            None => format!("{} {name}", self.ty),
        }
    }
}

#[derive(Default)]
pub struct Body {
    id: Id,
    /// Variables, which LLVM wants in the first block.
    pub entry: String,
    pub lines: Vec<String>,
    /// The open block.
    pub block: Option<Id>,
    first_block: Option<Id>,
    /// How many ways lead from one block to another.
    edges: FxHashMap<(Id, Id), usize>,
    /// Each phi's line, its instruction's index and its block. They are written last.
    phis: Vec<(usize, usize, Id)>,
    pub builtin_variables: FxHashSet<Id>,
    /// What ends each instruction's line, or nothing if the function has no `OpLine`.
    pub location: String,
    /// The number of its `DISubprogram`.
    scope: usize,
}

impl Translator<'_> {
    /// Translates `it` and returns true, if it shapes a function or its blocks.
    pub fn control_flow(&mut self, it: &Instruction) -> Result<bool> {
        match it.op() {
            Op::Function => self.begin_function(it)?,
            Op::FunctionEnd => self.end_function()?,
            Op::FunctionParameter if self.body()?.first_block.is_none() => {}
            Op::Line if self.body.is_some() => self.set_line(it)?,
            Op::Line | Op::NoLine | Op::LoopMerge | Op::SelectionMerge | Op::LoopControlINTEL => {}
            Op::Label => {
                let (id, body) = (it.result()?, self.body()?);
                if body.block.replace(id).is_some() {
                    return Err("the block before it has no end".into());
                }
                body.first_block.get_or_insert(id);
                body.lines.push(format!("block.{id}:\n"));
            }
            Op::Phi => {
                let value = Value::new(self.result_type(it)?, self.fresh_name());
                self.values.insert(it.result()?, value);
                let body = self.body()?;
                let block = body.block.ok_or("it stands outside any block")?;
                body.phis.push((body.lines.len(), it.index, block));
                body.lines.push(String::new());
            }
            _ => {
                let Some(terminator) = self.terminator(it)? else { return Ok(false) };
                self.body()?.block.take().ok_or("it stands outside any block")?;
                self.run(terminator)?;
            }
        }
        Ok(true)
    }

    pub fn body(&mut self) -> Result<&mut Body> {
        self.body.as_mut().ok_or_else(|| "it stands outside any function".into())
    }

    fn terminator(&mut self, it: &Instruction) -> Result<Option<String>> {
        Ok(Some(match it.op() {
            Op::Return => "ret void".into(),
            Op::ReturnValue => format!("ret {}", self.operand(it, 0)?),
            Op::Unreachable => "unreachable".into(),
            Op::Branch => format!("br {}", self.edge(it, 0)?),
            Op::BranchConditional => {
                format!("br {}, {}, {}", self.operand(it, 0)?, self.edge(it, 1)?, self.edge(it, 2)?)
            }
            Op::Switch => {
                let selector = self.operand(it, 0)?;
                let mut text = format!("switch {selector}, {} [", self.edge(it, 1)?);
                for index in (2..it.operands().len()).step_by(2) {
                    let case = constants::scalar(selector.ty.scalar()?, it.literal(index)?);
                    text += &format!(" {case}, {}", self.edge(it, index + 1)?);
                }
                text + "]"
            }
            _ => return Ok(None),
        }))
    }

    fn edge(&mut self, it: &Instruction, index: usize) -> Result<String> {
        let (to, body) = (it.word(index)?, self.body()?);
        *body.edges.entry((body.block.unwrap_or_default(), to)).or_default() += 1;
        Ok(format!("label %block.{to}"))
    }

    /// Calls may come before definitions, so the first function declares them all.
    fn declare_functions(&mut self, first: usize) -> Result<()> {
        let kernels = self.annotations.entry_points.iter().map(|entry| entry.string(2));
        let kernels: FxHashSet<_> = kernels.collect::<Result<_>>()?;
        let instructions = self.instructions;
        for it in instructions[first..].iter().filter(|it| it.op() == Op::Function) {
            let function = self.declare_function(it, &kernels);
            let function = function.map_err(|reason| format!("in the function {it}: {reason}"))?;
            self.functions.insert(it.result()?, Rc::new(function));
        }
        Ok(())
    }

    fn declare_function(&self, it: &Instruction, kernels: &FxHashSet<&str>) -> Result<Function> {
        let (id, Type::Function(types)) = (it.result()?, self.type_of(it.word(1)?)?) else {
            return Err("its type is not that of a function".into());
        };
        let is_line = |next: &&Instruction| matches!(next.op(), Op::Line | Op::NoLine);
        let mut rest =
            self.instructions[it.index + 1..].iter().filter(|next| !is_line(next)).peekable();
        let mut parameters = Vec::new();
        while let Some(parameter) = rest.next_if(|next| next.op() == Op::FunctionParameter) {
            let (id, ty) = (parameter.result()?, self.result_type(parameter)?);
            let is_copied = self.has_attribute(id, FunctionParameterAttribute::ByVal);
            let copied = is_copied.then(|| self.pointee(&ty)).transpose()?;
            parameters.push(Parameter { id, ty, copied });
        }
        if !parameters.iter().map(|parameter| &parameter.ty).eq(&types[1..]) {
            return Err("its parameters do not match its type".into());
        }
        let is_defined = rest.next().is_some_and(|next| next.op() != Op::FunctionEnd);
        let symbol = match self.linkage(id)? {
            Some((name, _)) if kernels.contains(name) => {
                global_symbol(&format!("{KERNEL_BODY_PREFIX}{name}"))
            }
            Some((name, _)) => global_symbol(name),
            None if is_defined => self.private_symbol(id),
            None => return Err("it has no body and is not imported".into()),
        };
        Ok(Function { symbol, result: types[0].clone(), parameters, is_defined })
    }

    pub fn has_attribute(&self, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
        let mut all = self.decorations(parameter, Decoration::FuncParamAttr);
        all.any(|it| it.word(2) == Ok(attribute as u32))
    }

    pub fn function(&self, id: Id) -> Result<Rc<Function>> {
        self.functions.get(&id).cloned().ok_or_else(|| format!("%{id} is not a function"))
    }

    fn begin_function(&mut self, it: &Instruction) -> Result<()> {
        if self.body.is_some() {
            return Err("the function before it has no end".into());
        }
        if self.functions.is_empty() {
            self.declare_functions(it.index)?;
        }
        let id = it.result()?;
        let function = self.function(id)?;
        let (mut parameters, mut values) = (Vec::new(), Vec::new());
        for parameter in &function.parameters {
            let value = Value::new(parameter.ty.clone(), self.fresh_name());
            parameters.push(parameter.with_name(&value.text));
            self.values.insert(parameter.id, value.clone());
            values.push(value);
        }
        let head = format!(
            "{} {} {}({}) nounwind",
            function.convention(),
            function.result,
            function.symbol,
            list(parameters)
        );
        let mut body = Body { id, scope: it.index + 2, ..Body::default() };
        if function.is_defined {
            let linkage = match self.linkage(id)? {
                Some((_, LinkageType::LinkOnceODR)) => "linkonce_odr",
                Some(_) => "",
                None => "internal",
            };
            let control = FunctionControl::from_bits_truncate(it.word(0)?);
            let inlining =
                if control.contains(FunctionControl::DONT_INLINE) { "noinline" } else { "" };
            let scope = self.describe_for_debugger(it, &mut body)?;
            body.entry =
                self.marked(format_args!("define {linkage} {head} {inlining} {scope} {{"))?;
            self.spend(self.prologue.len())?;
        } else {
            self.import(&function, &head, &values)?;
        }
        self.body = Some(body);
        Ok(())
    }

    fn end_function(&mut self) -> Result<()> {
        for (line, index, block) in std::mem::take(&mut self.body()?.phis) {
            let phi = &self.instructions[index];
            self.stand_at(phi);
            let text =
                self.phi(phi, block).map_err(|reason| format!("in the phi {phi}: {reason}"))?;
            self.body()?.lines[line] = text;
        }
        let body = std::mem::take(self.body()?);
        self.body = None;
        if body.block.is_some() {
            return Err("the function's last block has no end".into());
        }
        let Some(first) = body.first_block else {
            let is_defined = self.function(body.id)?.is_defined;
            return if is_defined { Err("the function has no block".into()) } else { Ok(()) };
        };
        let prologue = self.prologue.replace(" ; #", &format!("{} ; #", body.location));
        let (entry, lines) = (body.entry, body.lines.concat());
        self.append_function(&format!("{entry}{prologue}br label %block.{first}\n{lines}}}\n"));
        Ok(())
    }

    fn phi(&mut self, it: &Instruction, block: Id) -> Result<String> {
        let mut incoming = Vec::new();
        for pair in it.words_from(0)?.chunks_exact(2) {
            let (value, from) = (self.value(pair[0])?, pair[1]);
            // LLVM wants an entry for each edge, and SPIR-V has one for each block.
            for _ in 0..self.body()?.edges.get(&(from, block)).copied().unwrap_or(0) {
                self.spend(value.text.len())?;
                incoming.push(format!("[{}, %block.{from}]", value.text));
            }
        }
        let result = self.value(it.result()?)?;
        self.marked(format_args!("{} = phi {} {}", result.text, result.ty, list(incoming)))
    }

    pub fn function_call(&mut self, it: &Instruction) -> Result<Option<Value>> {
        if it.op() != Op::FunctionCall {
            return Ok(None);
        }
        let (callee, arguments) = (self.function(it.word(0)?)?, self.operands_from(it, 1)?);
        let given = arguments.iter().map(|argument| argument.ty.to_string());
        if !given.eq(callee.parameters.iter().map(|parameter| parameter.ty.to_string())) {
            return Err("its arguments do not match the function's parameters".into());
        }
        let pairs = callee.parameters.iter().zip(&arguments);
        let arguments =
            list(pairs.map(|(parameter, argument)| parameter.with_name(&argument.text)));
        let call = format!(
            "call {} {} {}({arguments})",
            callee.convention(),
            callee.result,
            callee.symbol
        );
        self.compute(&callee.result, call).map(Some)
    }

    /// Returns the text that attaches line tables to a function that has an `OpLine`.
    fn describe_for_debugger(&mut self, function: &Instruction, body: &mut Body) -> Result<String> {
        let mut inside =
            self.instructions[function.index..].iter().take_while(|it| it.op() != Op::FunctionEnd);
        let Some(line) = inside.find(|it| it.op() == Op::Line) else { return Ok(String::new()) };
        let name = quoted(self.annotations.names.get(&body.id).unwrap_or(&""));
        let (scope, file, number) = (body.scope, self.file_of(line)?, line.word(1)?);
        self.support.insert("!0".into(), DEBUG_UNIT.into());
        self.declare(format_args!(
            "!{scope} = distinct !DISubprogram(name: {name}, file: {file}, line: {number}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !0)"
        ))?;
        body.location = format!(", !dbg !DILocation(line: {number}, scope: !{scope})");
        Ok(format!("!dbg !{scope}"))
    }

    fn file_of(&self, line: &Instruction) -> Result<String> {
        let name = self.annotations.strings.get(&line.word(0)?).ok_or("an OpLine names no file")?;
        Ok(format!("!DIFile(filename: {}, directory: \".\")", quoted(name)))
    }

    fn set_line(&mut self, it: &Instruction) -> Result<()> {
        let (file, line, column) =
            (self.file_of(it)?, it.word(1)?, it.word(2)?.min(u16::MAX.into()));
        let body = self.body()?;
        let scope =
            format!("!DILexicalBlockFile(scope: !{}, file: {file}, discriminator: 0)", body.scope);
        body.location =
            format!(", !dbg !DILocation(line: {line}, column: {column}, scope: {scope})");
        Ok(())
    }
}
