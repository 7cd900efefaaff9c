"""The objects in GitHub's replies, with every field that its OpenAPI description requires."""

_USER_LINKS = "avatar events followers following gists html organizations received_events repos starred subscriptions"
_REPOSITORY_LINKS = """archive assignees blobs branches clone collaborators comments commits compare contents
contributors deployments downloads events forks git git_commits git_refs git_tags hooks html issue_comment
issue_events issues keys labels languages merges milestones notifications pulls releases ssh stargazers statuses
subscribers subscription svn tags teams trees"""
_COUNTS = "forks forks_count open_issues open_issues_count watchers watchers_count network_count subscribers_count size"
_SWITCHES = "fork disabled has_issues has_projects has_pages has_wiki has_downloads has_discussions"


def repository(repo, api):
    login, _, name = repo.name.partition("/")
    url = f"{api}/repos/{repo.name}"
    owner = {"login": login, "id": 1, "node_id": "U_1", "gravatar_id": "", "type": "User", "site_admin": False}
    owner |= {"url": f"{api}/users/{login}"} | {f"{link}_url": f"{api}/users/{login}" for link in _USER_LINKS.split()}
    return {
        **{f"{link}_url": f"{url}/{link}" for link in _REPOSITORY_LINKS.split()},
        **dict.fromkeys(_COUNTS.split(), 0),
        **dict.fromkeys(_SWITCHES.split(), False),
        **dict.fromkeys(("homepage", "language", "license", "mirror_url")),
        "id": repo.id,
        "node_id": repo.node_id,
        "name": name,
        "full_name": repo.name,
        "owner": owner,
        "url": url,
        "description": repo.description,
        "topics": repo.topics,
        "private": repo.private,
        "archived": repo.archived,
        "stargazers_count": repo.stars,
        "default_branch": "main",
        "created_at": f"{repo.created:%Y-%m-%dT%H:%M:%SZ}",
        "updated_at": f"{repo.pushed:%Y-%m-%dT%H:%M:%SZ}",
        "pushed_at": f"{repo.pushed:%Y-%m-%dT%H:%M:%SZ}",
        "score": 1.0,
    }


def code_hit(repo, item, api):
    links = dict.fromkeys(("url", "git_url", "html_url"), f"{api}/repos/{repo.name}/git/blobs/{item['sha']}")
    file = {"name": item["path"].rpartition("/")[2], "path": item["path"], "sha": item["sha"]}
    return file | links | {"score": 1.0, "repository": repository(repo, api)}


def node(repo):
    return {
        "id": repo.node_id,
        "databaseId": repo.id,
        "nameWithOwner": repo.name,
        "isArchived": repo.archived,
        "defaultBranchRef": {"target": {"oid": repo.git.head}} if repo.git.head else None,
    }
