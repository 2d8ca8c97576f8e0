-- Whatever would hold up or change a job happens after Slurm has taken it, or not at all.

local OPTIONS = {
    "job-name", "partition", "account", "time", "nodes", "ntasks", "ntasks-per-node",
    "cpus-per-task", "mem", "mem-per-cpu", "wrap", "quiet",
}
local LONGEST_VALUE = 4096

local request

local function argument(name, value)
    return "'--" .. name .. "=" .. value:sub(1, LONGEST_VALUE):gsub("'", "'\\''") .. "'"
end

local function described(options)
    -- An option that was not given reads as some stand-in value, but is absent from the JSON.
    local given = slurm.json_cli_options(options)
    local words = { argument("chdir", options["chdir"] or "") }
    for _, name in ipairs(OPTIONS) do
        if given:find('"' .. name .. '":', 1, true) and options[name] then
            table.insert(words, argument(name, options[name]))
        end
    end
    if options["argv"][1] then
        table.insert(words, argument("script", options["argv"][1]))
    end
    return table.concat(words, " ")
end

-- Scripts read sbatch's standard output, so the estimate goes to standard error.
local function estimate(arguments)
    os.execute("exec " .. HELPER .. " " .. arguments .. " </dev/null >&2 2>/dev/null")
end

local function comes_from_hierrun_submit()
    return os.getenv("HIERRUN_HANDLED_IN") == (os.getenv("SLURM_JOB_ID") or "none")
end

function slurm_cli_setup_defaults(options, early)
    return slurm.SUCCESS
end

function slurm_cli_pre_submit(options, part)
    pcall(function()
        if options["type"] ~= "sbatch" or part > 0 or comes_from_hierrun_submit() then
            return
        end
        request = described(options)
        if options["test-only"] == "set" then
            estimate(request)
        end
    end)
    return slurm.SUCCESS
end

function slurm_cli_post_submit(part, job_id, step_id)
    pcall(function()
        if request and part == 0 then
            estimate(request .. string.format(" --job-id=%d", job_id))
        end
    end)
    return slurm.SUCCESS
end
