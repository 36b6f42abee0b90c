//! Generates the C shims of the driver's entry points. `src/api/ffi/shim.rs` is what they call.

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{FnArg, Ident, ItemFn, Token, parse_macro_input};

/// `#[entry_point(clName)]` adds an `extern "C"` function of that name, which is not exported.
/// Further names, as of an extension that became core, get one each too.
///
/// For a function that returns `Result<()>`, the shim returns the status. For any other `Result`
/// it takes `errcode_ret` last and returns a pointer. With `#[entry_point(clName, no_status)]` it
/// returns the pointer, or nothing, and the application is not given a status.
#[proc_macro_attribute]
pub fn entry_point(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let words = parse_macro_input!(attribute with Punctuated::<Ident, Token![,]>::parse_terminated);
    let function = parse_macro_input!(item as ItemFn);
    let rust_name = &function.sig.ident;
    let (names, types): (Vec<_>, Vec<_>) = function
        .sig
        .inputs
        .iter()
        .filter_map(|input| match input {
            FnArg::Typed(typed) => Some((&typed.pat, &typed.ty)),
            FnArg::Receiver(_) => None,
        })
        .unzip();

    let returns_unit = function.sig.output.to_token_stream().to_string().contains("< () >");
    let has_status = !words.iter().any(|word| word == "no_status");
    let (last_parameter, output, ending) = match (returns_unit, has_status) {
        (true, true) => (quote!(), quote!(-> i32), quote!(outcome.status)),
        (true, false) => (quote!(), quote!(), quote!(let _ = outcome;)),
        (false, true) => (
            quote!(errcode_ret: crate::api::ffi::pointers::Out<i32>),
            quote!(-> *mut std::ffi::c_void),
            quote!(errcode_ret.write(outcome.status); outcome.pointer),
        ),
        (false, false) => (quote!(), quote!(-> *mut std::ffi::c_void), quote!(outcome.pointer)),
    };

    let shims = words.iter().filter(|word| *word != "no_status").map(|c_name| {
        quote! {
            #[allow(non_snake_case)]
            pub(crate) unsafe extern "C" fn #c_name(#(#names: #types,)* #last_parameter) #output {
                let outcome = crate::api::ffi::shim::call(
                    stringify!(#c_name),
                    |visit| visit(&[#((stringify!(#names), &#names)),*]),
                    || #rust_name(#(#names),*),
                );
                #ending
            }
        }
    });
    quote! {
        #[allow(clippy::too_many_arguments)]
        #function
        #(#shims)*
    }
    .into()
}
