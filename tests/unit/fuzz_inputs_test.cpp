#include "fuzz/targets.h"
#include "support.h"

namespace preflight {

TEST_CASE("the fuzzers' seeds, and every input that ever crashed one, are survived") {
    std::size_t inputs = 0;
    for (const std::string& target : list_directory("tests/fuzz/inputs"))
        for (const std::string& name : list_directory("tests/fuzz/inputs/" + target)) {
            CAPTURE(name);
            CHECK_NOTHROW(fuzz_targets().at(target)(source_file(sformat("tests/fuzz/inputs/{}/{}", target, name))));
            ++inputs;
        }
    CHECK(inputs >= fuzz_targets().size());
}

} // namespace preflight
