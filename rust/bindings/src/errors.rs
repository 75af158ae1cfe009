//! The exception classes, which Python defines.

use std::fmt::Display;

use causalith_sampler::SampleError;
use pyo3::{PyErr, import_exception};

import_exception!(causalith.errors, CausalithError);
import_exception!(causalith.errors, CycleError);
import_exception!(causalith.errors, DataError);
import_exception!(causalith.errors, DescriptionError);
import_exception!(causalith.errors, DistributionError);
import_exception!(causalith.errors, GraphError);

pub(crate) fn invalid(error: impl Display) -> PyErr {
    CausalithError::new_err(error.to_string())
}

pub(crate) fn from_sampling(error: SampleError) -> PyErr {
    let message = error.to_string();
    match error {
        SampleError::Open { .. } => DescriptionError::new_err(message),
        SampleError::GivenError { .. } => GraphError::new_err(message),
        _ => DistributionError::new_err(message),
    }
}
