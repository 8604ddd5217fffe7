//! The three functions of libm that the `parquet` crate refers to, so that programs need no `-lm`. The build makes
//! these names local.

#[unsafe(no_mangle)]
extern "C" fn log(value: f64) -> f64 {
    libm::log(value)
}

#[unsafe(no_mangle)]
extern "C" fn log10(value: f64) -> f64 {
    libm::log10(value)
}

#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
