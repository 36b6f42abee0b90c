//! Generates the C shims of the driver's entry points. `src/api/ffi/shim.rs` is what they call.

use proc_macro::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{
    Error, FnArg, GenericArgument, Ident, ItemFn, Pat, PathArguments, Result, ReturnType, Token,
    Type, parse_macro_input, parse_quote,
};

mod keyword {
    syn::custom_keyword!(no_status);
}

/// Makes a function that returns a `Result` an entry point of the C API.
///
/// `#[entry_point(clName)]` adds the constant `clName`, a pointer to the function's C shim. Its
/// type is `clName_t` of the OpenCL headers, so a wrong parameter is a compile error. Further
/// names, as of an extension that became core, get a shim each.
///
/// | The function returns | The shim returns | With `no_status` after the names |
/// |---|---|---|
/// | `Result<()>` | the status | nothing |
/// | any other `Result` | a pointer, and takes `errcode_ret` last | a pointer |
///
/// A parameter marked `#[length(count)]` is a bare pointer in C. The function gets it as an
/// `InSlice` or an `OutSlice` of as many elements as the parameter `count` says.
#[proc_macro_attribute]
pub fn entry_point(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let options = parse_macro_input!(attribute as Options);
    let function = parse_macro_input!(item as ItemFn);
    expand(&options, function).unwrap_or_else(|error| error.into_compile_error().into())
}

struct Options {
    c_names: Vec<Ident>,
    has_status: bool,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self { c_names: vec![input.parse()?], has_status: true };
        while input.parse::<Option<Token![,]>>()?.is_some() {
            match input.parse::<Option<keyword::no_status>>()? {
                Some(_) => options.has_status = false,
                None => options.c_names.push(input.parse()?),
            }
        }
        Ok(options)
    }
}

struct Parameter {
    name: Ident,
    rust_type: Type,
    /// The parameter that counts this one's elements.
    length: Option<Ident>,
}

/// Reads the parameters, and takes the `#[length]` attributes off them.
fn take_parameters(function: &mut ItemFn) -> Result<Vec<Parameter>> {
    let mut parameters = Vec::new();
    for input in &mut function.sig.inputs {
        let FnArg::Typed(typed) = input else {
            return Err(Error::new_spanned(input, "an entry point is not a method"));
        };
        let Pat::Ident(pattern) = &*typed.pat else {
            return Err(Error::new_spanned(&typed.pat, "a parameter needs a plain name"));
        };
        let length = typed.attrs.extract_if(.., |it| it.path().is_ident("length")).next();
        parameters.push(Parameter {
            name: pattern.ident.clone(),
            rust_type: (*typed.ty).clone(),
            length: length.map(|attribute| attribute.parse_args()).transpose()?,
        });
    }
    // A slice knows its length, so the function may have no other use for the count.
    for (input, Parameter { name, .. }) in function.sig.inputs.iter_mut().zip(&parameters) {
        if let FnArg::Typed(typed) = input
            && parameters.iter().any(|other| other.length.as_ref() == Some(name))
        {
            typed.attrs.push(parse_quote!(#[allow(unused_variables)]));
        }
    }
    Ok(parameters)
}

/// Returns the `T` of `-> Result<T>`.
fn success_type(output: &ReturnType) -> Result<&Type> {
    if let ReturnType::Type(_, returned) = output
        && let Type::Path(path) = &**returned
        && let Some(segment) = path.path.segments.last()
        && let PathArguments::AngleBracketed(generics) = &segment.arguments
        && let Some(GenericArgument::Type(success)) = generics.args.first()
    {
        return Ok(success);
    }
    Err(Error::new_spanned(output, "an entry point returns a `Result`"))
}

fn expand(options: &Options, mut function: ItemFn) -> Result<TokenStream> {
    let ffi = quote!(crate::api::ffi);
    let parameters = take_parameters(&mut function)?;
    let names: Vec<_> = parameters.iter().map(|parameter| &parameter.name).collect();
    let (mut c_names, mut c_types, mut bindings) = (Vec::new(), Vec::new(), quote!());
    for Parameter { name, rust_type, length } in &parameters {
        c_names.push(quote!(#name));
        let Some(length) = length else {
            c_types.push(quote!(#rust_type));
            continue;
        };
        let counted = quote!(<#rust_type as #ffi::pointers::Counted>);
        c_types.push(quote!(#counted::Pointer));
        bindings.extend(quote! {
            // SAFETY: the specification has the caller provide this many elements.
            let #name = unsafe { #counted::new(#name, #length as usize) };
        });
    }

    let returns_object =
        !matches!(success_type(&function.sig.output)?, Type::Tuple(it) if it.elems.is_empty());
    let pointer = quote!(-> *mut std::ffi::c_void);
    let (output, ending) = match (returns_object, options.has_status) {
        (false, true) => (quote!(-> i32), quote!(outcome.status)),
        (false, false) => (quote!(), quote!(let _ = outcome;)),
        (true, false) => (pointer, quote!(outcome.pointer)),
        (true, true) => {
            c_names.push(quote!(errcode_ret));
            c_types.push(quote!(#ffi::pointers::Out<i32>));
            (pointer, quote!(errcode_ret.write(outcome.status); outcome.pointer))
        }
    };

    let rust_name = &function.sig.ident;
    let shims = options.c_names.iter().map(|c_name| {
        let declared_type = format_ident!("{c_name}_t");
        quote! {
            #[allow(non_upper_case_globals)]
            pub(crate) const #c_name: #ffi::signatures::#declared_type = {
                unsafe extern "C" fn shim(#(#c_names: #c_types),*) #output {
                    #bindings
                    let outcome = #ffi::shim::call(
                        stringify!(#c_name),
                        |visit| visit(&[#((stringify!(#names), &#names)),*]),
                        || #rust_name(#(#names),*),
                    );
                    #ending
                }
                #ffi::signatures::as_declared(shim as unsafe extern "C" fn(#(#c_types),*) #output)
            };
        }
    });
    let expanded = quote! {
        #[allow(clippy::too_many_arguments)]
        #function
        #(#shims)*
    };
    Ok(expanded.into())
}
