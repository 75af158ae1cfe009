//! The compiled form of a model: a flat list of vector operations on registers.
//!
//! A register holds one value for each row of a block.

mod compile;
mod registers;
mod run;

use std::sync::Arc;

use causalith_base::math::{Binary, Unary};
use causalith_graph::NodeId;

use crate::{Kernel, Parameter};

pub(crate) use compile::{Output, compile};
pub(crate) use run::Sources;

type Register = usize;

#[derive(Clone, Debug)]
pub(crate) struct Program {
    steps: Vec<Step>,
    registers: usize,
    /// The node behind each [`Operation::Errors`].
    pub(crate) drawn: Vec<NodeId>,
    /// The node behind each [`Operation::Load`].
    pub(crate) loaded: Vec<NodeId>,
}

impl Program {
    pub(crate) fn len(&self) -> usize {
        self.steps.len()
    }
}

#[derive(Clone, Debug)]
struct Step {
    operation: Operation,
    operands: Vec<Register>,
    /// Never one of the operands. Operations without a result leave it untouched.
    result: Register,
    /// The node that an error names.
    node: NodeId,
}

#[derive(Clone, Debug)]
enum Operation {
    /// Reads the uniform errors with this index.
    Errors(usize),
    /// Reads the ready-made column with this index.
    Load(usize),
    /// A weighted sum of the operands, plus a constant.
    Linear {
        weights: Vec<f64>,
        constant: f64,
    },
    Unary(Unary),
    Binary(Binary),
    /// The last operand holds the errors.
    Kernel(Arc<dyn Kernel>),
    /// Fails unless the operand is a valid value of the parameter.
    CheckParameter(Parameter),
    /// Fails unless the operand is finite, and copies it to this output column, if any.
    Finish(Option<usize>),
}
