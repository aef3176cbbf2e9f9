//! Every error code, with its name and its title.
//!
//! To add one, give it a line here and a section with the same title in `docs/errors.md`. `maxon explain` prints that
//! section for each code of this list.

use std::fmt;

/// The rule that a diagnostic cites, shown as `E3102`.
///
/// The compiler's own codes are constants, which also serve as patterns. A rule from outside picks a number that is not
/// among them, such as `Code(8001)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(pub u16);

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "E{:04}", self.0)
    }
}

macro_rules! codes {
    ($($number:literal $name:ident $title:literal)*) => {
        impl Code {
            $(#[doc = concat!("E", $number, ": ", $title, ".")] pub const $name: Code = Code($number);)*

            /// The compiler's own codes in ascending order, each with a few words that name the fault.
            pub const ALL: &[(Code, &str)] = &[$((Code::$name, $title)),*];
        }
    };
}

codes! {
    // Characters and tokens.
    1002 UNCLOSED_QUOTE                "Unclosed quote"
    1004 INVALID_ESCAPE                "Invalid escape"
    1006 STRAY_BRACE                   "Stray brace in a string"
    1007 UNCLOSED_COMMENT              "Unclosed comment"
    1009 UNKNOWN_DIRECTIVE             "Unknown directive"

    // Syntax, and the shape of declarations.
    2001 UNEXPECTED_TOKEN              "Unexpected token"
    2003 NO_USABLE_TYPE                "No usable type"
    2004 NO_USABLE_VALUE               "No usable value"
    2007 UNFINISHED_FILE               "Unfinished file"
    2008 WRONG_END_LABEL               "Wrong label after `end`"
    2010 MISSING_TOKEN                 "Missing token"
    2011 NUMBER_TOO_LARGE              "Number too large"
    2012 CIRCULAR_DEFINITION           "Circular definition"
    2013 IMMUTABLE_ASSIGNED            "Assignment to something immutable"
    2014 REPEATED_PARAMETER            "Repeated parameter"
    2015 UNSUPPORTED                   "Unsupported construct"
    2016 NOT_ONE_CHARACTER             "Not one character"
    2025 FALLTHROUGH_AFTER_RETURN      "`fallthrough` after `return`"
    2026 NOT_EXHAUSTIVE                "`match` is not exhaustive"
    2027 COVERED_TWICE                 "Value covered twice"
    2028 BRANCH_MISMATCH               "Branches or patterns of different types"
    2029 DEFAULT_NOT_LAST              "`default` is not last"
    2042 MISSING_BLOCK_LABEL           "Block without a label"
    2043 WRONG_MATCH_LABEL             "`match` closed with another label"
    2045 CALL_IN_INITIALIZER           "Call in a global's initialiser"
    2046 DEFAULT_HIDES_CASES           "`default` hides cases"
    2047 NOTHING_TO_LEAVE              "Nothing to leave"
    2048 NEEDLESS_JUMP_LABEL           "Needless label on a jump"
    2049 BLOCK_IN_ARM                  "Block in a `match` arm"
    2050 MISSING_HANDLER               "Try block without a handler"
    2051 RESERVED_NAME                 "Reserved name"
    2052 FIRST_ARGUMENT_LABELLED       "First argument labelled"
    2053 MISSING_ARGUMENT_LABEL        "Later argument without a label"
    2054 NEGATIVE_SHIFT                "Negative shift"
    2055 NOT_GENERIC                   "`with` on a plain type"
    2056 TYPE_ARGUMENT_COUNT           "Wrong number of type arguments"
    2058 MISPLACED_TEST                "Test outside a test file"
    2059 UNNAMED_TEST                  "Test without a name"
    2060 MISPLACED_CALLER_LOCATION     "`__line__` or `__file__` out of place"
    2061 BARE_TYPE_ARGUMENT            "Bare number as a type argument"
    2063 UNBALANCED_DIRECTIVE          "Unbalanced directive"
    2064 UNKNOWN_DIRECTIVE_TEST        "Unknown test in `#if`"
    2065 MALFORMED_DIRECTIVE           "Malformed `#if`"
    2066 TOO_MANY_ASSOCIATED_TYPES     "Too many associated types"
    2067 LABEL_ON_BUILTIN              "Label on a built-in argument"
    2068 MALFORMED_NUMBER              "Malformed number"
    2069 INVALID_VECTOR_LENGTH         "`Vector` without a valid length"
    2073 NO_STATIC_MEMBER              "No such static member"

    // Names, types, ownership and concurrency.
    3001 NO_MAIN                       "No `main`"
    3002 MAIN_SIGNATURE                "Wrong signature for `main`"
    3004 UNKNOWN_FUNCTION              "Unknown function"
    3005 TYPE_MISMATCH                 "Type mismatch"
    3006 DECLARED_TWICE                "Name declared twice"
    3007 AMBIGUOUS_CALL                "Ambiguous call"
    3008 PRIVATE_TO_FILE               "Private to another file"
    3009 IMPOSSIBLE_CONVERSION         "Impossible conversion"
    3010 NEEDLESS_CAST                 "Needless cast"
    3011 UNKNOWN_TYPE                  "Unknown type"
    3012 UNUSED_NAME                   "Unused name"
    3013 MISSING_RETURN                "Missing `return`"
    3014 PRIVATE_FIELD                 "Private field"
    3015 UNKNOWN_INTERFACE             "Unknown interface"
    3016 UNMET_REQUIREMENT             "Requirement not met"
    3017 UNMET_CONSTRAINT              "Constraint not met"
    3018 UNKNOWN_FIELD                 "Unknown field"
    3019 IMMUTABLE_WRITTEN             "Immutable value given to a writer"
    3030 REPEATED_CASE                 "Repeated case"
    3031 REPEATED_RAW_VALUE            "Repeated raw value"
    3032 MIXED_RAW_VALUES              "Raw values of mixed kinds"
    3034 UNKNOWN_CASE                  "Unknown case"
    3035 BINDING_COUNT                 "Wrong number of bindings"
    3036 ARGUMENT_COUNT                "Wrong number of arguments"
    3037 UNKNOWN_LABEL                 "Unknown label"
    3038 REPEATED_ARGUMENT             "Argument given twice"
    3054 MAIN_THROWS                   "`main` throws"
    3055 NEEDLESS_TRY                  "`try` on something that cannot throw"
    3057 MISSING_TRY                   "Missing `try`"
    3058 OTHERWISE_WITHOUT_TRY         "`otherwise` without `try`"
    3059 INVALID_TRY_OUTCOME           "`try` has no valid outcome"
    3061 REPEATED_ALIAS                "Alias declared twice"
    3062 UNUSED_ALIAS                  "Unused alias"
    3063 AMBIGUOUS_ALIAS               "Ambiguous alias"
    3064 PURE_RESULT_DROPPED           "Pure result dropped"
    3065 RESULT_DROPPED                "Result dropped silently"
    3066 UNIONS_COMPARED               "Unions compared"
    3067 NO_EFFECT                     "Statement without effect"
    3068 NO_IDENTITY                   "`is` on a value without identity"
    3070 CHANGED_WHILE_BORROWED        "Collection changed while an element is borrowed"
    3071 UNREACHABLE                   "Unreachable statement"
    3073 NEEDLESS_ASYNC                "`async` on a function that never waits"
    3074 NO_PROCESSES                  "Child processes on WASI"
    3075 QUALIFIED_PATTERN             "Qualified case in a pattern"
    3076 FOREIGN_RECORD_LITERAL        "Record literal outside its type"
    3077 NEEDLESS_VAR                  "`var` that never changes"
    3078 VAR_SHARES_IMMUTABLE          "`var` shares a record with an immutable name"
    3081 PATTERN_BINDS_NOTHING         "Pattern that binds nothing"
    3082 EMPTY_BLOCK                   "Empty block"
    3083 NEEDLESS_TRY_BLOCK            "Try block that cannot fail"
    3084 ERROR_IGNORED                 "Handler that ignores its error"
    3085 AMBIGUOUS_CASE                "Ambiguous case"
    3086 FIELD_WITHOUT_VALUE           "Field without a value"
    3087 REPEATED_LOOKUP               "Key looked up twice"
    3088 PRIVATE_TO_MODULE             "`module` declaration used from outside"
    3091 ALIAS_CYCLE                   "Aliases that name each other"
    3092 NEEDLESS_EXPORT               "Needless `export`"
    3093 EXPORT_COULD_BE_MODULE        "`export` that could be `module`"
    3094 NEEDLESS_MODULE               "Needless `module`"
    3095 AMBIGUOUS_FUNCTION            "Ambiguous function"
    3097 CASE_COMPARED_INDIRECTLY      "Case compared by name or number"
    3098 PROMISE_LOSES_ERROR           "Promise stored without its error"
    3100 AWAITED_IN_LOOP               "Promise awaited in a loop"
    3101 THROWING_FUNCTION_VALUE       "Throwing function as a value"
    3102 USE_AFTER_MOVE                "Use after a move"
    3103 DIVISION_BY_ZERO              "Division by zero"
    3104 NOT_ON_TARGET                 "Not available on the target"
    3106 NO_ZERO_VALUE                 "No zero for the element type"
    3107 TEST_NAMES_COLLIDE            "Test names collide"
    3111 CONFLICTING_CONFORMANCES      "Conflicting conformances"
    3113 NOT_AN_ERROR_TYPE             "`throws` names no error type"
    3114 AMBIGUOUS_REQUIREMENT         "Call fits two interfaces"
    3115 NO_FITTING_REQUIREMENT        "Call fits no requirement"
    3116 STATIC_REQUIREMENT_ON_VALUE   "Static requirement called on a value"
    3119 ASSOCIATED_TYPE_UNKNOWN       "Associated type not known"
    3120 ASSOCIATED_TYPE_ABSTRACT      "Associated type known only as an interface"
    3124 IF_TRY_DROPS_RESULT           "`if try` drops a result"
    3125 NO_SUCH_CONFORMER             "No conformer has these bindings"
    3126 BINDING_LACKS_INTERFACE       "Binding lacks the interface"
    3127 BINDING_MISMATCH              "Value binds another type"
    3129 ALTERNATIVES_BIND_DIFFERENTLY "Alternatives bind different payloads"
    3130 DERIVED_SIGNATURE             "Enum's `hash` or `equals` has another signature"
    3131 CAST_TO_OTHER_INSTANCE        "Cast to another instance"
    3133 CONSTRAINT_CONTRADICTED       "Associated type contradicts the constraint"
    3134 INVALID_SPAWN                 "`spawn` of something else than a factory"
    3135 UNSENDABLE_PARAMETER          "Parameter cannot cross a message"
    3136 NOT_A_MESSAGE                 "Not a message"
    3137 REPLY_SHARES_STATE            "Reply shares the service's state"
    3138 SENT_VALUE_SHARED             "Sent value has another owner"
    3139 AWAIT_CYCLE                   "Services await each other"
    3141 UNKNOWN_PROMISE_SLOT          "Promise read from an unknown or spent slot"
    3142 PROMISE_USED_TWICE            "Promise used twice"
    3143 SERVICE_TOUCHES_GLOBAL        "Service touches a global `var`"
    3144 UNKNOWN_PAYLOAD_LABEL         "Unknown payload label"
    3145 GENERIC_REPLY                 "Generic reply through a bare handle"
    3146 RANGE_OF_CASES                "Range of cases"
    3147 ALTERNATIVES_ON_ONE_LINE      "Alternatives on one line"
    3148 INVALID_BIT_WIDTH             "Invalid width for `bits`"
    3149 DEFINE_UNKNOWN                "`--define` names no constant"
    3150 DEFINE_AMBIGUOUS              "`--define` names several constants"
    3151 DEFINE_IMPOSSIBLE             "`--define` cannot replace this"
    3159 WRITE_UNDER_LET               "Write to a record that a `let` reads"
    3160 LENT_VALUE_ESCAPES            "Lent value escapes"
    3161 COMBINED_ERROR_UNMATCHED      "Combined error not matched exactly once"
    3162 UNFIXED_TYPE_PARAMETER        "Type parameter not fixed"
    3163 SERVICE_READS_UNSHARABLE      "Service reads a global that cannot be shared"
    3164 SPAWN_BEFORE_MAIN             "`spawn` before `main`"
    3165 GLOBAL_LET_FROM_VAR           "Global `let` built from a global `var`"
    3166 GLOBAL_VAR_FROM_LET           "Global `var` takes a global `let`'s record"
    3178 WIDER_THAN_PARENT             "Subtype outside its parent's range"
    3179 NOTHING_TO_INFER_FROM         "Type parameter cannot be inferred"
    3180 INFERENCE_CONFLICT            "Arguments disagree on a type parameter"

    // Members and layout.
    4006 NO_SUCH_MEMBER                "No such member"
    4014 TYPE_CONTAINS_ITSELF          "Type contains itself"

    // MIR that is read from text.
    5001 ILL_FORMED_MIR                "Ill-formed MIR"

    // Output files.
    6002 OUTPUT_NOT_REPLACED           "Output cannot be replaced"
    6003 OUTPUT_NOT_WRITTEN            "Output not written"
    6004 NO_OUTPUT_DIRECTORY           "Output directory cannot be created"

    // Rules that apply only when they are asked for.
    7001 SEND_NOT_PROVED               "Send not proved"

    // The compiler itself.
    9001 COMPILER_FAULT                "Fault in the compiler"
}
