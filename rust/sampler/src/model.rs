//! The one representation of a causal model.

use std::fmt::Debug;
use std::sync::Arc;

use causalith_graph::{Cycle, Dag, NodeId};

use crate::{Correction, Distribution, EdgeFunction, Expression};

/// A variable, and how it follows from its parents and one uniform error.
#[derive(Clone, Debug)]
pub struct Node {
    /// It also keys the node's errors, so other nodes can come and go without changing them.
    pub name: String,
    /// One for each parent.
    pub inputs: Vec<Input>,
    /// How the value follows from the inputs.
    pub mechanism: Mechanism,
    /// Whether samples leave the node out.
    pub hidden: bool,
}

/// A parent, and what its edge does to its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Input {
    /// The parent.
    pub parent: NodeId,
    /// Whether the value is first brought to mean 0 and standard deviation 1.
    pub standardize: bool,
    /// The function applied next.
    pub function: EdgeFunction,
}

impl From<NodeId> for Input {
    fn from(parent: NodeId) -> Self {
        Self { parent, standardize: false, function: EdgeFunction::Identity }
    }
}

/// How a node's value follows from its inputs and its error.
#[derive(Clone, Debug)]
pub enum Mechanism {
    /// A formula, compiled to vector operations.
    Formula {
        /// The value. It holds [`Expression::Noise`] exactly when there is a `noise`.
        value: Expression,
        /// The random part.
        noise: Option<Noise>,
    },
    /// Code of any other kind, such as a table look-up or a caller's function.
    Kernel(Arc<dyn Kernel>),
}

/// A distribution whose parameters depend on the node's inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Noise {
    /// The family.
    pub distribution: Distribution,
    /// One for each of [`Distribution::parameters`].
    pub parameters: Vec<Expression>,
    /// What squashes the [`Distribution::corrected_parameter`] into an interval.
    pub correction: Option<Correction>,
}

/// A mechanism that computes blocks of rows itself. A row's value depends on that row alone.
pub trait Kernel: Debug + Send + Sync {
    /// Writes the node's values, or says why it cannot.
    fn evaluate(&self, inputs: &[&[f64]], errors: &[f64], out: &mut [f64]) -> Result<(), String>;
}

impl Node {
    /// The node's noise, if it is a formula with one.
    pub fn noise(&self) -> Option<&Noise> {
        match &self.mechanism {
            Mechanism::Formula { noise, .. } => noise.as_ref(),
            Mechanism::Kernel(_) => None,
        }
    }

    /// Whether the node reads its error.
    pub fn is_random(&self) -> bool {
        !matches!(self.mechanism, Mechanism::Formula { noise: None, .. })
    }

    /// Whether a coefficient has yet to be drawn.
    pub fn is_open(&self) -> bool {
        matches!(&self.mechanism, Mechanism::Formula { value, .. } if value.is_open())
            || self.noise().is_some_and(|noise| noise.parameters.iter().any(Expression::is_open))
    }
}

/// Nodes whose inputs form a DAG.
#[derive(Clone, Debug)]
pub struct Model {
    nodes: Vec<Node>,
    dag: Dag,
}

impl Model {
    /// A model of `nodes`, which refer to each other by position.
    pub fn new(nodes: Vec<Node>) -> Result<Self, Cycle> {
        let edges = nodes.iter().zip(0..);
        let edges =
            edges.flat_map(|(node, id)| node.inputs.iter().map(move |input| (input.parent, id)));
        let dag = Dag::new(nodes.len(), edges)?;
        Ok(Self { nodes, dag })
    }

    /// The nodes, in the order given.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The node numbered `id`.
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    /// The graph of the inputs.
    pub fn dag(&self) -> &Dag {
        &self.dag
    }

    /// Whether it has a correction whose constants must be fitted to a sample.
    pub fn needs_calibration(&self) -> bool {
        self.nodes.iter().any(|node| {
            node.inputs.iter().any(|input| input.standardize)
                || node.noise().and_then(|noise| noise.correction?.target_mean).is_some()
        })
    }

    /// The nodes that samples show, in the order given.
    pub fn visible(&self) -> impl Iterator<Item = NodeId> {
        (0..self.nodes.len() as NodeId).filter(|&id| !self.node(id).hidden)
    }
}
