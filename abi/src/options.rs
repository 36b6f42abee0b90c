//! The option strings of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

mod words;

use serde::{Deserialize, Serialize};

/// The options that are valid when compiling and when linking.
const SHARED_FLAGS: [&str; 8] = [
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-unsafe-math-optimizations",
    "-g",
    "-w",
];
const COMPILER_FLAGS: [&str; 8] = [
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-opt-disable",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-gline-tables-only",
];
const LANGUAGES: [&str; 9] =
    ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CL3.1", "CLC++", "CLC++1.0", "CLC++2021"];

/// The linker's option that makes a library and no executable.
pub const CREATE_LIBRARY: &str = "-create-library";
const ENABLE_LINK_OPTIONS: &str = "-enable-link-options";

/// Options that were checked and split. Nothing in here passes through a shell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BuildOptions {
    /// One entry for each option, with its value joined on: `-DN=4`, `-Imy dir`, `-cl-std=CL3.0`.
    pub flags: Vec<String>,
}

/// Why an option string is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    /// The compiler has no such option.
    #[error("`{0}` is not an OpenCL compiler option")]
    NotForCompiler(String),
    /// The linker has no such option.
    #[error("`{0}` is not an OpenCL linker option")]
    NotForLinker(String),
    /// `-D` or `-I` is the last word.
    #[error("`{0}` needs a value")]
    MissingValue(String),
    /// What follows `-D` cannot be a macro's name.
    #[error("`-D {0}` does not start with the name of a macro")]
    MacroName(String),
    /// `-cl-std` names an unknown language.
    #[error("`-cl-std={0}` names none of the languages {known}", known = LANGUAGES.join(", "))]
    Language(String),
    /// `-enable-link-options` is given for an executable.
    #[error("`{ENABLE_LINK_OPTIONS}` needs `{CREATE_LIBRARY}`")]
    LinkOptionsWithoutLibrary,
    /// The string ends inside quotes.
    #[error("a quotation mark in the options is not closed")]
    OpenQuote,
    /// The string is not UTF-8.
    #[error("the options are not UTF-8")]
    Encoding,
}

impl BuildOptions {
    /// Reads the options of `clBuildProgram` or `clCompileProgram`.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, OptionError> {
        let mut words = split(text.as_ref())?.into_iter();
        let mut flags = Vec::new();
        while let Some(mut flag) = words.next() {
            if flag == "-D" || flag == "-I" {
                let value = words.next().ok_or_else(|| OptionError::MissingValue(flag.clone()))?;
                flag += &value;
            }
            // An empty path, as an unset variable gives, adds no directory.
            if flag != "-I" && !flag.is_empty() {
                check_compiler_flag(&flag)?;
                flags.push(flag);
            }
        }
        Ok(Self { flags })
    }

    /// Reads the options of `clLinkProgram`.
    pub fn parse_for_link(text: impl AsRef<[u8]>) -> Result<Self, OptionError> {
        let options = Self { flags: split(text.as_ref())? };
        let known = |flag: &str| {
            SHARED_FLAGS.contains(&flag) || [CREATE_LIBRARY, ENABLE_LINK_OPTIONS].contains(&flag)
        };
        if let Some(flag) = options.flags.iter().find(|flag| !known(flag)) {
            return Err(OptionError::NotForLinker(flag.clone()));
        }
        if options.has(ENABLE_LINK_OPTIONS) && !options.has(CREATE_LIBRARY) {
            return Err(OptionError::LinkOptionsWithoutLibrary);
        }
        Ok(options)
    }

    /// Returns true if exactly this option was given.
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }
}

fn split(text: &[u8]) -> Result<Vec<String>, OptionError> {
    let text = str::from_utf8(text).map_err(|_| OptionError::Encoding)?;
    let words = words::split(text).ok_or(OptionError::OpenQuote)?;
    // Older specifications spell the linker's option with an "e".
    let respelled = |word: String| match word.as_str() {
        "-cl-no-signed-zeroes" => "-cl-no-signed-zeros".into(),
        _ => word,
    };
    Ok(words.into_iter().map(respelled).collect())
}

/// Returns true for a flag in the form of Clang's `-W` options. Only Clang knows all their names.
pub fn is_warning_option(flag: &str) -> bool {
    let is_name =
        |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-+=#".contains(c));
    flag.strip_prefix("-W").is_some_and(is_name)
}

fn check_compiler_flag(flag: &str) -> Result<(), OptionError> {
    if let Some(definition) = flag.strip_prefix("-D") {
        let named = definition.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$');
        return named.then_some(()).ok_or_else(|| OptionError::MacroName(definition.into()));
    }
    if let Some(language) = flag.strip_prefix("-cl-std=") {
        let known = LANGUAGES.contains(&language);
        return known.then_some(()).ok_or_else(|| OptionError::Language(language.into()));
    }
    let known = is_warning_option(flag)
        || flag.starts_with("-I")
        || SHARED_FLAGS.contains(&flag)
        || COMPILER_FLAGS.contains(&flag);
    known.then_some(()).ok_or_else(|| OptionError::NotForCompiler(flag.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_write() {
        let cases: &[(&str, &[&str])] = &[
            ("", &[]),
            (" \t-w\r\n -D A  -DB=1 ", &["-w", "-DA", "-DB=1"]),
            (r#"-I "my dir" -I"a -w" "-Ib c""#, &["-Imy dir", "-Ia -w", "-Ib c"]),
            (r"-I my\ dir -I 'a b' -I bob's", &["-Imy dir", "-Ia b", "-Ibob's"]),
            (r#"-D SUM="1 + 2" -DP='(3, 4)'"#, &["-DSUM=1 + 2", "-DP=(3, 4)"]),
            (
                r#"-DS=\"a\" -DT="\"b c\n\"" '-DU="d"'"#,
                &["-DS=\"a\"", r#"-DT="b c\n""#, "-DU=\"d\""],
            ),
            (r"-DC='a' -DN='\n' -DS=' '", &["-DC='a'", r"-DN='\n'", "-DS=' '"]),
            (
                "-D S(x)=#x -DF(a, b)=a+b -D G=(1 + 2)",
                &["-DS(x)=#x", "-DF(a, b)=a+b", "-DG=(1 + 2)"],
            ),
            ("-DOPEN=( -DCLOSE=)", &["-DOPEN=(", "-DCLOSE=)"]),
            (r#"-I "" -DE= -DX=$(id);`id`"#, &["-DE=", "-DX=$(id);`id`"]),
        ];
        for (text, flags) in cases {
            assert_eq!(BuildOptions::parse(text).unwrap().flags, *flags, "{text}");
        }
    }

    #[test]
    fn refuses_by_name() {
        use OptionError::*;
        let refusal = |text: &str| BuildOptions::parse(text).unwrap_err();
        assert_eq!(refusal("-w -load x.so"), NotForCompiler("-load".into()));
        assert_eq!(refusal("-Wall -Wl,-z"), NotForCompiler("-Wl,-z".into()));
        assert_eq!(refusal("-create-library"), NotForCompiler("-create-library".into()));
        assert_eq!(refusal("-cl-std=CL9"), Language("CL9".into()));
        assert_eq!(refusal("-w -D"), MissingValue("-D".into()));
        assert_eq!(refusal("-D -w"), MacroName("-w".into()));
        assert_eq!(refusal("-I \"a"), OpenQuote);
        assert_eq!(BuildOptions::parse(b"-I\xff"), Err(Encoding));
    }

    #[test]
    fn the_linker_has_its_own_options() {
        let parse = BuildOptions::parse_for_link;
        assert!(parse("-create-library -enable-link-options").unwrap().has(CREATE_LIBRARY));
        assert!(parse("-cl-no-signed-zeroes").unwrap().has("-cl-no-signed-zeros"));
        assert_eq!(parse("-enable-link-options"), Err(OptionError::LinkOptionsWithoutLibrary));
        assert_eq!(parse("-DA"), Err(OptionError::NotForLinker("-DA".into())));
    }
}
