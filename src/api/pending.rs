//! Slots whose functions are yet to be written.

macro_rules! pending {
    ($($name:ident)*) => {$(
        #[allow(non_snake_case)]
        pub extern "C" fn $name() -> isize {
            let creates = stringify!($name).starts_with("clCreate");
            if creates { 0 } else { opencl_sys::CL_INVALID_OPERATION as isize }
        }
    )*};
}

pending! {
    clUnloadPlatformCompiler
}
