//! The intermediate representation: the tree that all passes share. It is plain data, which
//! the tests print with `dump`.
//!
//! Control flow has a node of its own. Any other expression is an [`Op`]: its operands, how each is
//! accessed, and a template with the tokens around them.

#[cfg(test)]
pub mod dump;
mod ids;
mod lending;
pub mod pattern;
mod requirement;
mod template;
mod walk;

use std::collections::HashMap;
use std::rc::Rc;

pub use ids::{LocalId, NodeId, StatementId, TargetId};
pub use lending::{Borrower, Branch, Loan};
use pattern::Pattern;
use proc_macro2::{Ident, Span, TokenStream};
pub use requirement::Requirement;
use syn::{Attribute, Lifetime, Type};
pub use template::Template;
pub use walk::overlap;

use crate::syntax::site::Site;

pub struct Program {
    pub locals: Vec<Local>,
    /// The label of each loop and labelled block.
    pub targets: Vec<Option<Lifetime>>,
    pub parameters: Vec<LocalId>,
    /// Those of them that a statement of the body declares.
    pub late_parameters: Vec<LocalId>,
    pub context: Option<LocalId>,
    pub frame: Option<LocalId>,
    pub body: Expr,
    /// The local that the body ends with.
    pub result: Option<LocalId>,
    /// Items of suspending blocks, which must be visible to every piece of the body.
    pub hoisted: Vec<TokenStream>,
    /// Names in patterns that are spelled as constants, and may yet be bindings.
    pub capitals: Vec<Ident>,
    /// For the name of each standard macro: an item that has rustc confirm it.
    pub macro_checks: HashMap<String, TokenStream>,
    pub has_unknown_macro: bool,
    /// It has `unsafe` code or speaks of raw pointers.
    pub has_pointers: bool,
    pub has_defer: bool,
    /// Temporaries of the function's tail drop after its locals.
    pub has_lingering_tail: bool,
    /// It has a `subscribe!` or a `tween!`, which use the frame.
    pub subscribes: bool,
    pub tweens: bool,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Role {
    User,
    /// Carries a value from one generated statement to another.
    Hidden,
    /// Stands for a temporary, so it must drop at the end of the user's statement.
    Temporary,
    /// A parameter that each resume provides anew.
    Lent,
}

/// What a local is known to point to.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Points {
    Unknown,
    /// It is a shared reference into the caller's data, and can simply be saved.
    Outside,
    /// It is a reference, possibly to another local.
    Reference {
        unique: bool,
    },
    IntoContext,
    /// It is a raw pointer to another local.
    AtLocal,
}

pub struct Local {
    pub name: Ident,
    pub role: Role,
    pub mutable: bool,
    pub ty: Option<Type>,
    /// It certainly has no destructor.
    pub plain: bool,
    /// That follows only from the name of a method, so rustc has to confirm it.
    pub is_guessed: bool,
    /// It is a view that format 1 did not know, so it has a slot where it is not used again.
    pub keeps_slot: bool,
    /// Its declaration shows that it is no reference.
    pub is_owned: bool,
    /// It is a struct with a `&mut` to another local in it.
    pub holds_borrow: bool,
    pub maybe_large: bool,
    pub is_long_array: bool,
    pub points: Points,
    pub shadowed: bool,
    pub mentions: usize,
    /// The number of its last mention, among those of all locals in source order.
    pub last_mention: usize,
    /// It may be mentioned after a suspension that follows its declaration.
    pub outlasts_suspension: bool,
    /// It is an argument of a call in a `yield_from!`.
    pub is_given_to_child: bool,
    /// A closure that is lent to a child may change it.
    pub is_changed_by_child: bool,
    /// The locals that are declared in its initial value begin at this one.
    pub first_inner: LocalId,
    /// Its declaration names a standard collection.
    pub is_collection: bool,
    /// It is a reference parameter, which a parent may lend at each resume: its position.
    pub loan: Option<usize>,
    pub view: Option<Rc<View>>,
    pub recipe: Option<Recipe>,
    /// If it is a closure, whether that is a `move` closure.
    pub closure: Option<bool>,
    /// It is a closure that was written without `move`, so it owns only what a call gives away.
    pub is_spent_by_call: bool,
    /// It is the closure that stands for a closure parameter.
    pub is_callback: bool,
}

impl Local {
    pub fn new(name: Ident, role: Role) -> Self {
        Self {
            name,
            role,
            mutable: false,
            ty: None,
            plain: false,
            is_guessed: false,
            keeps_slot: false,
            is_owned: false,
            holds_borrow: false,
            maybe_large: false,
            is_long_array: false,
            points: Points::Unknown,
            shadowed: false,
            mentions: 0,
            last_mention: 0,
            outlasts_suspension: false,
            is_given_to_child: false,
            is_changed_by_child: false,
            first_inner: 0,
            is_collection: false,
            loan: None,
            view: None,
            recipe: None,
            closure: None,
            is_spent_by_call: false,
            is_callback: false,
        }
    }

    /// Whether it may be used after a suspension, by the body or by a child.
    pub fn is_needed_by_suspension(&self) -> bool {
        self.outlasts_suspension || self.is_given_to_child
    }
}

/// How to make borrows of other locals again after a resume: `let pattern: ty = source;`.
pub struct View {
    pub pattern: syn::Pat,
    pub ty: Option<Type>,
    pub source: Expr,
    /// What must hold for `source` to run no user code and to give the same borrows.
    pub checks: Vec<(Requirement, Expr)>,
    pub needs: Vec<LocalId>,
}

/// A view of data outside the machine. It is used if its checks hold, so that the machine keeps no
/// borrow. If they do not, the local is stored like any other.
#[derive(Clone)]
pub struct Recipe {
    pub view: Rc<View>,
    /// A variable whose type says which it is.
    pub witness: Ident,
    /// Whether the locals that it needs are kept for its sake.
    pub keeps_needs: bool,
}

impl View {
    pub fn closure_arity(&self) -> Option<usize> {
        if let Kind::Closure(closure) = &self.source.kind { closure.arity } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Access {
    Value,
    Borrow,
    BorrowMut,
    /// A method's receiver or a callee: moved or borrowed, depending on types.
    Receiver,
    /// The base of a field, an index or a `*`: accessed as the whole expression is. Also a place
    /// that a pattern may take only a part of.
    Base,
    Write,
    /// Named inside a macro, in tokens that we cannot change.
    Opaque,
    /// Named only for its type.
    None,
}

#[derive(Clone, PartialEq)]
pub enum Shape {
    Field,
    Index,
    Deref,
    Paren,
    Reference,
    RawReference,
    Method {
        name: Ident,
        turbofish: bool,
        /// It is taken for a standard method that finds a part of a collection.
        is_lookup: bool,
    },
    /// `constructor` if the callee is spelled like a tuple struct or variant.
    Call {
        constructor: bool,
        small: bool,
    },
    Assign,
    CompoundAssign,
    /// An operator: the result has no destructor if no operand has.
    Operator,
    Range,
    /// A tuple or an array.
    List,
    Struct,
    Cast {
        plain: bool,
    },
    /// A macro that may evaluate its operands in any way, or not at all.
    Macro(MacroKind),
    /// A macro in a closure that catches its `return`.
    Intercepted,
    /// Whether the coroutine was resumed only to be stopped.
    IsStopping,
    /// The frame, for one of our macros. A local may have hidden its name.
    Frame,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MacroKind {
    Known,
    Diverging,
    /// It may hide a `return`.
    Unknown,
    /// It may also hide a `let`.
    Declaring,
}

#[derive(Clone)]
pub struct Op {
    pub shape: Shape,
    pub operands: Vec<(Access, Expr)>,
    pub template: Template,
}

#[derive(Clone)]
pub struct Expr {
    pub id: NodeId,
    pub kind: Kind,
    pub span: Span,
    /// It holds a suspension, or a `defer!` that has yet to be lowered.
    pub suspends: bool,
}

#[derive(Clone)]
pub enum Kind {
    Literal(TokenStream),
    /// A path that is not a local.
    Path(TokenStream),
    Var(LocalId, Ident),
    Op(Op),
    Block(Block),
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    /// A `let` in a condition.
    Let(Pattern, Box<Expr>),
    /// `&&` or `||`.
    Lazy {
        operator: syn::BinOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Match {
        scrutinee: Box<Expr>,
        arms: Vec<Arm>,
    },
    Loop {
        target: TargetId,
        head: Head,
        body: Box<Expr>,
    },
    Jump(Jump, Option<Box<Expr>>),
    Try(Box<Expr>),
    Closure(Closure),
    Suspend(Suspension),
}

/// A closure or an `async` block.
#[derive(Clone)]
pub struct Closure {
    pub by_move: bool,
    /// `None` for an `async` block.
    pub arity: Option<usize>,
    pub own_locals: std::ops::Range<LocalId>,
    /// How many mentions of locals there are up to its end.
    pub end: usize,
    pub head: TokenStream,
    pub body: Box<Expr>,
}

impl Closure {
    pub fn remove_move(&mut self) {
        let head = std::mem::take(&mut self.head).into_iter();
        (self.head, self.by_move) =
            (head.filter(|token| token.to_string() != "move").collect(), false);
    }

    pub fn each_capture(&self, access: Access, visit: &mut dyn FnMut(LocalId, Access, &Expr)) {
        self.body.each_use(access, &mut |local, access, place| {
            if !self.own_locals.contains(&local) {
                visit(local, access, place);
            }
        });
    }
}

#[derive(Clone)]
pub struct Suspension {
    /// `yield_from!` rather than `yield_!`.
    pub is_call: bool,
    /// If it is the yield of a `wait_until!` or a `wait_while!`, the test as written.
    pub condition: Option<TokenStream>,
    pub operand: Box<Expr>,
    pub label: Option<syn::LitStr>,
    /// The operand as written.
    pub source: TokenStream,
    /// The heads of the `for` loops around it, which give their saved positions a meaning.
    pub loops: TokenStream,
    /// The constants that the outermost loop around it indexes.
    pub indexed: crate::syntax::tables::Indexed,
    pub site: Site,
    pub is_in_loop: bool,
    /// How many mentions of locals there are up to its end.
    pub end: usize,
    /// What it lends to its child, if that may be anything.
    pub branch: Option<Rc<Branch>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Jump {
    Break(TargetId),
    Continue(TargetId),
    Return,
    /// Leaves a coroutine that is being stopped, after its `defer!`s.
    Stop,
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "there is one for each loop")]
pub enum Head {
    Forever,
    While(Box<Expr>),
    For(Pattern, Box<Expr>),
}

#[derive(Clone)]
pub struct Arm {
    pub attributes: Vec<Attribute>,
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Default)]
pub struct Block {
    pub target: Option<TargetId>,
    pub unsafety: Option<syn::Token![unsafe]>,
    /// It exists only to end the scope of hidden locals that have been moved, and needs no braces.
    pub transparent: bool,
    /// The user wrote its braces.
    pub is_written: bool,
    /// It is the function's own. The block around it has the parameters.
    pub is_body: bool,
    /// Its last statement delivers what was its tail, whose temporaries outlast its locals. That
    /// statement is printed around the block, so that rustc sees to it.
    pub keeps_tail: bool,
    pub statements: Vec<Stmt>,
    pub tail: Option<Box<Expr>>,
}

#[derive(Clone)]
pub enum Stmt {
    Let(Box<Let>),
    /// With its semicolon, unless it is block-like and has none.
    Expr(Expr, Option<Span>),
    /// In a suspending block, each piece repeats it: it is a `use` or a `macro_rules!`.
    Item(TokenStream),
    Defer(Expr),
    /// An obligation. Its subject is named only for its type.
    Require(Requirement, Expr),
}

#[derive(Clone)]
pub struct Let {
    pub attributes: Vec<Attribute>,
    pub span: Span,
    pub pattern: Pattern,
    pub ty: Option<Type>,
    pub init: Option<Expr>,
    pub otherwise: Option<Expr>,
}
