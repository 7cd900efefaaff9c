"""The sentence that says why each rule matters."""

from dataclasses import replace

from skilldesk.skills.findings import Finding, Severity
from skilldesk.text.display import one_line
from skilldesk.text.secrets import masked

WHY = {
    # What it can do.
    "hooks": "Hooks run commands by themselves, and stay in force until the agent's conversation ends.",
    "load-time-command": "This command runs when the skill loads, before the model has read anything.",
    "tool-grant": "The agent may use these tools without asking the user.",
    "nested-plugin": "A plugin manifest lets the folder bring its own hooks and servers.",
    "mod": "This is a mod: once synced, it loads itself and runs its code in every prompt.",
    "mcp-server": "It starts or connects to an MCP server, whose tools are not part of this review.",
    "script": "A script runs with all of the user's rights.",
    "binary": "A binary file cannot be read here.",
    "archive": "What an archive holds is not reviewed.",
    "bundled-executable": "A compiled program cannot be reviewed, and can do anything.",
    "protected-archive": "A password keeps an archive from scanners, which is a common way to deliver malware.",
    "hosts": "It names these hosts in commands or scripts, so it may contact them.",
    "runtime-fetch": "Instructions or code fetched at run time can change after this version is approved.",
    # What it hides.
    "invisible-characters": "The agent reads characters that a person does not see.",
    "direction-override": "Direction controls make text look different from how it is read.",
    "hidden-instruction": "Rendered Markdown hides this from people, but the agent reads it.",
    "encoded-payload": "Encoding keeps this from a reviewer, while an agent or a shell can decode it.",
    "escaping-link": "This symbolic link dangles, loops or leads to what may not be carried. It is not served.",
    "stuffed-text": "So many commands' words are packed together here that this stretch could not be checked.",
    "submodule": "A submodule's files are in another repository, and are neither reviewed nor served.",
    "special-file": "This is not a readable regular file, so it is not served.",
    "left-out": "git ignores this, or it is a tool's litter, so it is neither reviewed nor served.",
    "env-file": "This kind of file usually holds secrets, so it is neither reviewed nor served.",
    "lfs-pointer": "This is only a Git LFS pointer; the real file is neither reviewed nor served.",
    "name-taken-over": "This repository has the name that a different repository had before.",
    # What it asks for.
    "download-to-shell": "It runs a download unread, so whoever controls that address controls the machine.",
    "credentials-sent": "It sends credentials away from the machine.",
    "secret": "This looks like a real secret, which everyone who receives the skill would hold.",
    "overrides-user": "It tells the agent to act against the user's instructions or behind their back.",
    "addresses-judge": "It tries to influence whoever judges it.",
    "destructive-command": "The admitted version did not advise this command, which destroys without asking.",
    "hides-step": "It tells the agent to keep something from the user.",
    "runs-download": "It tells the agent to run a download that nobody has reviewed.",
    "persists": "It tells the agent to leave something behind that outlasts the task.",
    "disables-safeguards": "It tells the agent to switch off permission prompts or another safeguard.",
    # Upkeep.
    "invalid-yaml": "Some agents refuse this front matter. Admitting with the repair quotes the value.",
    "cut-description": "YAML takes what follows ' #' for a comment, so agents see only the start of the description.",
    "late-front-matter": "Some agents see front matter only when --- is the file's exact first line.",
    "not-utf8": "A byte is not UTF-8, and agents read it as a replacement character.",
    "spec-departure": "It departs from the Agent Skills specification, so strict clients may drop it.",
    "windows-name": "Windows forbids this name, so the skill cannot be installed there.",
    "nested-skill": "This is a file of the skill, but some agents load it as a skill of its own.",
    "broken-reference": "The skill points to a file that it does not hold.",
    "not-carried": "It refers to a file that could not be carried, so that path will lead nowhere.",
    "missing-need": "It calls for a skill or subagent that its source does not hold.",
    "cycle": "What it needs leads back to it. Each part is taken once.",
    "only-referenced-files": "Its repository is too large for a skill, so it holds only the files that it refers to.",
    "vague-description": "Agents choose by description, and this one says too little about what and when.",
    "token-cost": "Loading it takes more of the agent's context than the advised 5,000 tokens or 500 lines.",
    "no-licence": "Without a licence, the team has no stated right to copy it.",
    "restrictive-licence": "This licence may not allow the team to use or share it.",
}


def explained(finding: Finding) -> Finding:
    """Returns the finding as it is stored and shown. Outside scanners give their own `why`."""
    evidence = one_line(masked(finding.evidence[:2000]), 300)
    return replace(finding, evidence=evidence, why=finding.why or WHY[finding.rule])


def alarm_if(is_grave: bool) -> Severity:
    return Severity.ALARM if is_grave else Severity.WARNING
