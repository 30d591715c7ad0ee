#pragma once

#include "triage/diagnosis.h"

namespace preflight::triage {

std::string diagnosis_text(const Diagnosis& diagnosis, std::size_t width, bool colour);
std::string diagnosis_json(const Diagnosis& diagnosis);

} // namespace preflight::triage
