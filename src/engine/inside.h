// The host's facts, as a job in a container or a pod will find them.
#pragma once

#include "facts/facts.h"

namespace preflight {

/// Leaves the facts of a job with no container as they are. What the spec does not grant, a site may, so that part
/// stays or becomes unknown, and a check of the spec itself names the absence.
void enter_as_job_does(Facts& facts);
/// Whether the job runs in an image of which nothing is known.
bool is_image_unseen(const Facts& facts);

} // namespace preflight
