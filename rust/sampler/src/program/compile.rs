//! Lowers the nodes that some outputs need to a [`Program`].

use causalith_base::math::{Binary, Unary};
use causalith_graph::NodeId;
use rustc_hash::FxHashMap;

use super::{Operation, Program, Register, Step, registers};
use crate::{Expression, Fitted, Input, Mechanism, Model, Noise, Range, SampleError};

/// A column that a program writes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Output {
    Value(NodeId),
    /// The node's corrected parameter, before its correction.
    RawParameter(NodeId),
}

/// Compiles `outputs`, which are distinct. Nodes that are `ready` are loaded, not computed.
pub(crate) fn compile(
    model: &Model,
    fitted: &[Fitted],
    outputs: &[Output],
    ready: impl Fn(NodeId) -> bool,
) -> Result<Program, SampleError> {
    let column_of = outputs.iter().enumerate().filter_map(|(column, output)| match output {
        Output::Value(node) => Some((*node, column)),
        Output::RawParameter(_) => None,
    });
    let mut compiler = Compiler {
        model,
        fitted,
        column_of: column_of.collect(),
        values: FxHashMap::default(),
        node: 0,
        program: Program { steps: Vec::new(), registers: 0, drawn: Vec::new(), loaded: Vec::new() },
    };
    for (column, output) in outputs.iter().enumerate() {
        match *output {
            Output::Value(node) => compiler.with_ancestors(&[node], &ready)?,
            Output::RawParameter(node) => {
                compiler.with_ancestors(model.dag().parents(node), &ready)?;
                compiler.raw_parameter(node, column);
            }
        }
    }
    let mut program = compiler.program;
    program.registers = registers::allocate(&mut program.steps);
    Ok(program)
}

/// A weighted sum of registers plus a constant. Keeping sums symbolic folds constants, and makes
/// a linear node one pass over its parents.
#[derive(Clone, Debug, Default)]
struct Value {
    terms: Vec<(f64, Register)>,
    constant: f64,
}

impl Value {
    fn as_constant(&self) -> Option<f64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// A constant, or a multiple of one register.
    fn is_single(&self) -> bool {
        self.terms.len() + usize::from(self.constant != 0.0) <= 1
    }
}

impl From<f64> for Value {
    fn from(constant: f64) -> Self {
        Self { terms: Vec::new(), constant }
    }
}

struct Compiler<'a> {
    model: &'a Model,
    fitted: &'a [Fitted],
    column_of: FxHashMap<NodeId, usize>,
    values: FxHashMap<NodeId, Value>,
    /// The node being compiled.
    node: NodeId,
    program: Program,
}

impl Compiler<'_> {
    /// Depth first, so that values are used soon after they are made.
    fn with_ancestors(
        &mut self,
        nodes: &[NodeId],
        ready: &impl Fn(NodeId) -> bool,
    ) -> Result<(), SampleError> {
        let mut stack: Vec<(NodeId, bool)> = nodes.iter().map(|&node| (node, false)).collect();
        while let Some((node, parents_done)) = stack.pop() {
            if self.values.contains_key(&node) {
                continue;
            }
            self.node = node;
            let value = if ready(node) {
                self.program.loaded.push(node);
                self.emit(Operation::Load(self.program.loaded.len() - 1), &[])
            } else if parents_done {
                self.mechanism()?
            } else {
                stack.push((node, true));
                stack.extend(self.model.dag().parents(node).iter().map(|&parent| (parent, false)));
                continue;
            };
            let value = self.finish(value, self.column_of.get(&node).copied())?;
            self.values.insert(node, value);
        }
        Ok(())
    }

    fn mechanism(&mut self) -> Result<Value, SampleError> {
        let mut inputs = self.inputs();
        Ok(match &self.model.node(self.node).mechanism {
            Mechanism::Formula { value, noise } => {
                let noise = noise.as_ref().map(|noise| self.noise(noise, &inputs)).transpose()?;
                self.lower(value, &inputs, noise.as_ref())
            }
            Mechanism::Kernel(kernel) => {
                inputs.push(self.errors());
                self.emit(Operation::Kernel(kernel.clone()), &inputs)
            }
        })
    }

    fn inputs(&mut self) -> Vec<Value> {
        let node = self.model.node(self.node);
        let through_edge = |input: &Input| {
            let fitted = self.fitted[input.parent as usize].standardization;
            let x = match fitted.filter(|_| input.standardize) {
                Some(standardization) => standardization.of(Expression::Input(0)),
                None => Expression::Input(0),
            };
            let parent = self.values[&input.parent].clone();
            self.lower(&input.function.of(x), &[parent], None)
        };
        node.inputs.iter().map(through_edge).collect()
    }

    fn noise(&mut self, noise: &Noise, inputs: &[Value]) -> Result<Value, SampleError> {
        let distribution = noise.distribution;
        let mut parameters = Vec::new();
        for (index, &parameter) in distribution.parameters().iter().enumerate() {
            let mut value = self.lower(&noise.parameters[index], inputs, None);
            if let Some(correction) =
                noise.correction.filter(|_| distribution.corrected_parameter() == Some(index))
            {
                let corrected =
                    correction.of(Expression::Input(0), self.fitted[self.node as usize].offset);
                value = self.lower(&corrected, &[value], None);
            }
            match value.as_constant() {
                Some(value) if !parameter.range.contains(value) => {
                    return Err(SampleError::Parameter {
                        node: self.name(),
                        parameter,
                        value,
                        row: None,
                    });
                }
                // A location that is not finite shows in the node's own value.
                None if parameter.range != Range::FINITE => {
                    value = self.settle(value);
                    self.emit(Operation::CheckParameter(parameter), &[value.clone()]);
                }
                _ => {}
            }
            parameters.push(value);
        }
        let errors = self.errors();
        Ok(self.lower(&distribution.quantile(), &parameters, Some(&errors)))
    }

    fn raw_parameter(&mut self, node: NodeId, column: usize) {
        self.node = node;
        let noise = self.model.node(node).noise().expect("a corrected node has noise");
        let index = noise.distribution.corrected_parameter().expect("it has a bounded parameter");
        let inputs = self.inputs();
        let raw = self.lower(&noise.parameters[index], &inputs, None);
        self.emit(Operation::Finish(Some(column)), &[raw]);
    }

    fn finish(&mut self, value: Value, column: Option<usize>) -> Result<Value, SampleError> {
        if let Some(value) = value.as_constant().filter(|value| !value.is_finite()) {
            return Err(SampleError::NotFinite { node: self.name(), value, row: None });
        }
        let value = self.settle(value);
        self.emit(Operation::Finish(column), std::slice::from_ref(&value));
        Ok(value)
    }

    fn errors(&mut self) -> Value {
        self.program.drawn.push(self.node);
        self.emit(Operation::Errors(self.program.drawn.len() - 1), &[])
    }

    fn name(&self) -> String {
        self.model.node(self.node).name.clone()
    }

    fn lower(&mut self, expression: &Expression, inputs: &[Value], noise: Option<&Value>) -> Value {
        match expression {
            Expression::Number(number) => (*number).into(),
            Expression::Open => unreachable!("open models are refused before they are compiled"),
            Expression::Input(index) => inputs[*index].clone(),
            Expression::Noise => noise.expect("only a node with noise refers to it").clone(),
            Expression::Sum(terms) => {
                let mut sum = Value::default();
                for (weight, term) in terms {
                    let term = self.lower(term, inputs, noise);
                    let term = self.scale(term, *weight);
                    sum.terms.extend(term.terms);
                    sum.constant += term.constant;
                }
                sum
            }
            Expression::Unary(function, operand) => {
                let operand = self.lower(operand, inputs, noise);
                self.unary(*function, operand)
            }
            Expression::Binary(function, operands) => {
                let [left, right] =
                    operands.each_ref().map(|operand| self.lower(operand, inputs, noise));
                self.binary(*function, left, right)
            }
        }
    }

    /// A factor is not spread over a sum: `0.1(A - 3)` must be exactly 0 at A = 3.
    fn scale(&mut self, value: Value, factor: f64) -> Value {
        if let Some(constant) = value.as_constant() {
            return (constant * factor).into();
        }
        let mut value =
            if value.is_single() || factor.abs() == 1.0 { value } else { self.settle(value) };
        value.terms.iter_mut().for_each(|term| term.0 *= factor);
        value.constant *= factor.signum();
        value
    }

    fn unary(&mut self, function: Unary, operand: Value) -> Value {
        match operand.as_constant() {
            Some(constant) => function.of(constant).into(),
            None => self.emit(Operation::Unary(function), &[operand]),
        }
    }

    fn binary(&mut self, function: Binary, left: Value, right: Value) -> Value {
        match (function, left.as_constant(), right.as_constant()) {
            (_, Some(left), Some(right)) => function.of(left, right).into(),
            (Binary::Multiply, Some(factor), _) => self.scale(right, factor),
            (Binary::Multiply, _, Some(factor)) => self.scale(left, factor),
            (Binary::Power, _, Some(0.5)) => self.unary(Unary::Sqrt, left),
            (Binary::Power, _, Some(power))
                if power.fract() == 0.0 && (1.0..=1024.0).contains(&power.abs()) =>
            {
                let positive = self.whole_power(left, power.abs() as u32);
                if power > 0.0 {
                    positive
                } else {
                    self.binary(Binary::Divide, 1.0.into(), positive)
                }
            }
            _ => self.emit(Operation::Binary(function), &[left, right]),
        }
    }

    fn whole_power(&mut self, base: Value, power: u32) -> Value {
        let base = self.settle(base);
        let mut result = base.clone();
        for bit in (0..power.ilog2()).rev() {
            result = self.unary(Unary::Square, result);
            if power >> bit & 1 == 1 {
                result = self.binary(Binary::Multiply, result, base.clone());
            }
        }
        result
    }

    /// Computes a sum now, so that its readers share the work.
    fn settle(&mut self, value: Value) -> Value {
        Value { terms: vec![(1.0, self.register(&value))], constant: 0.0 }
    }

    fn register(&mut self, value: &Value) -> Register {
        if let ([(1.0, register)], 0.0) = (&value.terms[..], value.constant) {
            return *register;
        }
        let (weights, operands) = value.terms.iter().copied().unzip();
        self.push(Operation::Linear { weights, constant: value.constant }, operands)
    }

    fn emit(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let operands = operands.iter().map(|operand| self.register(operand)).collect();
        Value { terms: vec![(1.0, self.push(operation, operands))], constant: 0.0 }
    }

    fn push(&mut self, operation: Operation, operands: Vec<Register>) -> Register {
        let result = self.program.steps.len();
        self.program.steps.push(Step { operation, operands, result, node: self.node });
        result
    }
}
