"""The names that an exported C function cannot have.

One that the standard library has clashes with its headers, or takes the place of its function when
the program is linked.
"""

import re

_KEYWORDS = """alignas alignof asm auto bool break case char const constexpr continue default do
    double else enum extern false float for goto if inline int linux long main nullptr register
    restrict return short signed sizeof static static_assert struct switch thread_local true
    typedef typeof typeof_unqual union unix unsigned void volatile while"""
# These two come with f or l after them as well, and the second with c before them.
_MATHEMATICS = """abs acos acosh asin asinh atan atan2 atanh cbrt ceil cimag conj copysign cos
    cosh cproj creal drem erf erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod
    frexp gamma hypot ilogb isinf isnan j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2
    logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint round scalb
    scalbln scalbn significand sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn"""
_COMPLEX = "abs acos acosh arg asin asinh atan atanh cos cosh exp log pow sin sinh sqrt tan tanh"
_MACROS = """EOF HUGE_VAL INFINITY NAN NULL assert complex errno fpclassify math_errhandling
    offsetof signbit signgam stderr stdin stdout"""
_STANDARD = """abort aligned_alloc asctime atexit atof atoi atol atoll bsearch btowc calloc clearerr
    clock ctime difftime div exit fclose feof ferror fflush fgetpos fopen fread free freopen fseek
    fsetpos ftell fwide fwrite getenv gmtime imaxabs imaxdiv labs ldiv llabs lldiv localeconv
    localtime longjmp malloc mblen mktime perror qsort quick_exit raise rand realloc remove rename
    rewind setbuf setjmp setlocale setvbuf signal srand system time tmpfile tmpnam wctob"""
_POSIX = """accept access alarm alloca bcmp bcopy bind bzero close connect daylight dup ffs fork
    index kill link listen nice open pause pipe poll random read recv rindex select send sleep
    socket stat sync times timezone truncate wait write"""
_FAMILIES = re.compile(
    r"(?:M|FP)_\w+|(?:double|float|size|time|clock)_t|v?[fs]?n?w?(?:printf|scanf)|(?:f|un)?(?:get|put)w?(?:c|s|char)"
    r"|isw?(?:alnum|alpha|ascii|blank|cntrl|ctype|x?digit|graph|lower|print|punct|space|upper)"
    r"|is(?:finite|normal|unordered|(?:less|greater|lessgreater)(?:equal)?)|tow?(?:lower|upper)"
    r"|(?:str|wcs|w?mem)(?:n?(?:cat|cmp|cpy|dup|len)|r?chr|c?spn|coll|error|ftime|move|pbrk|set"
    r"|str|xfrm|to(?:[dfk]|ld|u?ll?|[iu]max))|(?:mb|wc)s?r?to(?:mb|wc)s?|mb(?:rlen|sinit)"
    r"|(?:to)?wc(?:trans|type)|fe(?:clear|[gs]et|hold|raise|test|update)\w+"
)
_NAMES = {
    *f"{_KEYWORDS} {_MACROS} {_STANDARD} {_POSIX}".split(),
    *(name + suffix for name in _MATHEMATICS.split() for suffix in ("", "f", "l")),
    *(f"c{name}{suffix}" for name in _COMPLEX.split() for suffix in ("", "f", "l")),
}


def is_taken_in_c(name: str) -> bool:
    return name in _NAMES or bool(_FAMILIES.fullmatch(name))
