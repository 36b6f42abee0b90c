//! A test as data: OpenCL C whose `//:` comments say how to launch it and what must come out.
//! docs/testing.md describes the notation.

use anyhow::{Context, Result, bail, ensure};

use crate::formula::{Definition, Formula, Parser, Scope};
use crate::job::{Argument, Job, Launch, Outputs, Range, ViewKind};
use crate::number::{Number, Scalar};

#[derive(Default)]
pub struct Case {
    pub job: Job,
    /// For each launch, for each buffer.
    expected: Vec<Vec<Expected>>,
}

struct Expected {
    name: String,
    scalar: Scalar,
    values: Vec<Number>,
}

struct Directive {
    line: usize,
    text: String,
}

impl Directive {
    fn after(&self, keyword: &str) -> Option<&str> {
        self.text.strip_prefix(keyword)?.strip_prefix(' ')
    }
}

impl Case {
    pub fn parse(source: &str) -> Result<Self> {
        let mut case = Self::default();
        case.job.source = source.to_owned();
        let directives = directives(source);
        let is_launch = |directive: &&Directive| directive.after("launch").is_some();
        for (index, directive) in directives.iter().enumerate() {
            if let Some(options) = directive.after("options") {
                case.job.options = options.to_owned();
            } else if is_launch(&directive) {
                let following = directives[index..].iter().skip_while(is_launch);
                let shared =
                    directives[..index].iter().filter(|given| given.after("let").is_some());
                case.add_launch(directive, shared.chain(following.take_while(|d| !is_launch(d))))?;
            } else if case.job.launches.is_empty() && directive.after("let").is_none() {
                bail!("line {}: an argument needs a launch above it", directive.line);
            }
        }
        let expects = directives.iter().any(|directive| directive.text.contains("->"));
        ensure!(expects, "the test expects nothing");
        Ok(case)
    }

    fn add_launch<'a>(
        &mut self,
        launch: &Directive,
        details: impl Iterator<Item = &'a Directive>,
    ) -> Result<()> {
        let mut reader =
            LaunchReader::new(launch).with_context(|| format!("line {}", launch.line))?;
        for detail in details.filter(|detail| detail.after("options").is_none()) {
            reader.read(&detail.text).with_context(|| format!("line {}", detail.line))?;
        }
        let (launch, expected) =
            reader.finish().with_context(|| format!("line {}", launch.line))?;
        self.job.launches.push(launch);
        self.expected.push(expected);
        Ok(())
    }

    /// Describes the first buffer that is not as expected.
    pub fn difference(&self, outputs: &Outputs) -> Option<String> {
        let launches = self.job.launches.iter().zip(&self.expected).zip(outputs);
        launches.into_iter().find_map(|((launch, expected), buffers)| {
            let difference = expected.iter().zip(buffers).find_map(|(e, got)| e.difference(got))?;
            Some(format!("{} {}: {difference}", launch.kernel, launch.range))
        })
    }
}

impl Expected {
    fn difference(&self, bytes: &[u8]) -> Option<String> {
        let got = self.scalar.decode(bytes);
        let wrong: Vec<_> =
            (0..got.len()).filter(|&i| !got[i].is_identical(self.values[i])).collect();
        let (first, name) = (*wrong.first()?, &self.name);
        Some(format!(
            "{name}[{first}] is {}, not {}; {} of {} are wrong, at {:?}",
            got[first],
            self.values[first],
            wrong.len(),
            got.len(),
            &wrong[..wrong.len().min(12)],
        ))
    }
}

/// A line that is indented after its `//:` continues the one before.
fn directives(source: &str) -> Vec<Directive> {
    let mut directives: Vec<Directive> = Vec::new();
    for (line, text) in (1..).zip(source.trim_start_matches('\u{feff}').lines()) {
        let Some(text) = text.strip_prefix("//:") else { continue };
        match directives.last_mut() {
            Some(last) if text.starts_with("  ") => last.text.push_str(text),
            _ => directives.push(Directive { line, text: text.trim().to_owned() }),
        }
    }
    directives
}

struct LaunchReader {
    launch: Launch,
    names: Vec<String>,
    scope: Scope,
    /// Each buffer as it starts. Its formulas wait until all inputs are known.
    buffers: Vec<(Expected, Option<Vec<Formula>>)>,
}

impl LaunchReader {
    fn new(directive: &Directive) -> Result<Self> {
        let mut words = directive.text.split_whitespace().skip(1);
        let kernel = words.next().context("a launch names its kernel")?.to_owned();
        let sizes = |word: Option<&str>| -> Result<Vec<usize>> {
            let sizes = word.unwrap_or_default().split('x').map(str::parse);
            sizes.collect::<Result<_, _>>().context("expected sizes such as 64 or 16x4")
        };
        let mut range = Range { global: sizes(words.next())?, ..Range::default() };
        while let Some(word) = words.next() {
            match word {
                "local" => range.local = sizes(words.next())?,
                "offset" => range.offset = sizes(words.next())?,
                _ => bail!("expected local or offset before `{word}`"),
            }
        }

        let mut scope = Scope::default();
        let mut define = |name: &str, size: usize| {
            scope.0.insert(name.to_owned(), Definition::Values(vec![size.into()]));
        };
        define("N", range.items());
        for (dimension, names) in
            [["W", "w", "X"], ["H", "h", "Y"], ["D", "d", "Z"]].iter().enumerate()
        {
            define(names[0], range.global_size(dimension));
            define(names[1], range.local_size(dimension));
            define(names[2], range.global_offset(dimension));
        }
        let launch = Launch { kernel, range, arguments: Vec::new() };
        Ok(Self { launch, names: Vec::new(), scope, buffers: Vec::new() })
    }

    fn read(&mut self, text: &str) -> Result<()> {
        let mut parser = Parser(text);
        let (name, argument) = match parser.token() {
            "let" => return self.read_definition(parser),
            "local" => ("", Argument::Local(self.size(&parser.formula()?)?)),
            word if let Some(kind) = ViewKind::named(word) => {
                ("", self.read_view(kind, &mut parser)?)
            }
            word => {
                let scalar =
                    Scalar::named(word).with_context(|| format!("no directive `{word}`"))?;
                let name = parser.token();
                (name, self.read_data(scalar, name, &mut parser)?)
            }
        };
        self.names.push(name.to_owned());
        self.launch.arguments.push(argument);
        parser.expect("")
    }

    fn read_view(&self, kind: ViewKind, parser: &mut Parser) -> Result<Argument> {
        let name = parser.token();
        let owner = self.names.iter().position(|known| known == name);
        let Some((owner, Argument::Buffer(bytes))) =
            owner.map(|owner| (owner, &self.launch.arguments[owner]))
        else {
            bail!("no buffer `{name}`");
        };
        let has_offset = kind != ViewKind::Alias && parser.take("+");
        let offset = if has_offset { self.size(&parser.formula()?)? } else { 0 };
        ensure!(offset < bytes.len(), "`{name}` has only {} bytes", bytes.len());
        Ok(Argument::View { kind, owner, offset })
    }

    fn read_definition(&mut self, mut parser: Parser) -> Result<()> {
        let Formula::Name(name, parameters) = parser.formula()? else { bail!("expected a name") };
        let parameters = parameters.into_iter().map(|parameter| match parameter {
            Formula::Name(name, _) => Ok(name),
            _ => bail!("a parameter is a name"),
        });
        let parameters = parameters.collect::<Result<_>>()?;
        parser.expect("=")?;
        self.scope.0.insert(name, Definition::Function { parameters, body: parser.formula()? });
        parser.expect("")
    }

    fn read_data(&mut self, scalar: Scalar, name: &str, parser: &mut Parser) -> Result<Argument> {
        let mut length = None;
        if parser.take("[") {
            length = Some(self.size(&parser.formula()?)?);
            parser.expect("]")?;
        }
        parser.expect("=")?;
        let formulas = parser.list()?;
        let values = self.fill(scalar, &formulas, length.unwrap_or(formulas.len()))?;
        let bytes = scalar.encode(&values);
        self.scope.0.insert(name.to_owned(), Definition::Values(values.clone()));
        if length.is_none() {
            return Ok(Argument::Value(bytes));
        }
        let after = if parser.take("->") { Some(parser.list()?) } else { None };
        self.buffers.push((Expected { name: name.to_owned(), scalar, values }, after));
        Ok(Argument::Buffer(bytes))
    }

    fn size(&self, formula: &Formula) -> Result<usize> {
        Ok(self.scope.evaluate(formula, 0)?.integer().try_into()?)
    }

    fn fill(&self, scalar: Scalar, formulas: &[Formula], length: usize) -> Result<Vec<Number>> {
        ensure!(
            length.is_multiple_of(formulas.len()),
            "{} values do not fill {length}",
            formulas.len()
        );
        let elements = formulas.iter().cycle().take(length).enumerate();
        elements.map(|(i, formula)| Ok(scalar.cast(self.scope.evaluate(formula, i)?))).collect()
    }

    fn finish(mut self) -> Result<(Launch, Vec<Expected>)> {
        let mut expected = Vec::new();
        for (mut buffer, after) in std::mem::take(&mut self.buffers) {
            if let Some(after) = after {
                let values = self.fill(buffer.scalar, &after, buffer.values.len());
                buffer.values =
                    values.with_context(|| format!("the result in `{}`", buffer.name))?;
            }
            expected.push(buffer);
        }
        Ok((self.launch, expected))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_element_is_named() {
        let text = "//: launch k 2\r\n//: launch k 3\r\n//: uchar p[N] = i ->\r\n//:   p[i] + n\r\n\
                    //: int n = 4";
        let case = Case::parse(text).unwrap();
        assert_eq!(case.difference(&vec![vec![vec![4, 5]], vec![vec![4, 5, 6]]]), None);
        let difference = case.difference(&vec![vec![vec![4, 5]], vec![vec![4, 5, 7]]]).unwrap();
        assert!(difference.starts_with("k 3: p[2] is 7, not 6"), "{difference}");
    }

    #[test]
    fn mistakes_are_refused_with_their_line() {
        for (text, message) in [
            ("//: launch k 4\n//: int p[4] = 0", "the test expects nothing"),
            ("//: launch k 4\n//: int p[4] = 1, 2, 3 -> 0", "line 2: 3 values do not fill 4"),
            (
                "//: launch k 4\n//: int p[4] = 0\n//: address p + 16",
                "line 3: `p` has only 16 bytes",
            ),
            ("//: launch k 4\n\n//: itn p[4] = 0 -> 1", "line 3: no directive `itn`"),
        ] {
            assert_eq!(format!("{:#}", Case::parse(text).err().unwrap()), message);
        }
    }
}
