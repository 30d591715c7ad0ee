-- Slurm's cli_filter. sbatch prints what `ncclpreflight lint` finds, and refuses a job only if it is certain to fail.
-- Put it beside slurm.conf on the login nodes, and set CliFilterPlugins=cli_filter/lua there.
local tool_path = "/usr/local/bin:/usr/bin:/bin"
local seconds = 10
local no_go = 10 -- no trouble of the tool's own gives this status

local function quoted(word)
    return "'" .. word:gsub("'", "'\\''") .. "'"
end

-- The table of options has lost what was typed, and mixed it with Slurm's defaults.
local function typed_words()
    local file = assert(io.open("/proc/self/cmdline", "rb"))
    local line = file:read("*a")
    file:close()
    local words, start = {}, 1
    while start <= #line do
        local stop = line:find("\0", start, true) or #line + 1
        words[#words + 1] = quoted(line:sub(start, stop - 1))
        start = stop + 1
    end
    return table.concat(words, " ", 2)
end

local function is_no_go(options)
    local has_script = options["argv"] and options["argv"][1]
    if not has_script and (options["wrap"] or "") == "" then return false end -- it comes on stdin, which is sbatch's
    -- The report goes to stderr, because scripts read the job's id from stdout.
    local shell = assert(io.popen(string.format(
        'tool=$(PATH=%s; command -v ncclpreflight) && limit=$(PATH=%s; command -v timeout) && ' ..
        'NCCLPREFLIGHT_STRICT=0 NCCLPREFLIGHT_OUTPUT= "$limit" -s KILL %d "$tool" lint --quiet --format text --require , ' ..
        '--fail-exit node=%d,job=%d -- sbatch ', tool_path, tool_path, seconds, no_go, no_go) ..
        typed_words() .. ' </dev/null >&2; echo $?'))
    local status = tonumber(shell:read("*l"))
    shell:close()
    return status == no_go
end

function slurm_cli_pre_submit(options, component)
    if options["type"] ~= "sbatch" or component ~= 0 then return slurm.SUCCESS end
    local went_well, refused = pcall(is_no_go, options)
    if not (went_well and refused) then return slurm.SUCCESS end
    io.stderr:write("\nThe job was not submitted. To submit it all the same, set NCCLPREFLIGHT_REPORT_ONLY=1.\n")
    return slurm.ERROR
end

function slurm_cli_setup_defaults() return slurm.SUCCESS end

function slurm_cli_post_submit() return slurm.SUCCESS end
