# A scheduled pipeline trains and keeps the profiles as an artifact. Every other one builds from the latest of those.
# It expects a turboprop.ini in the project, and the git URL of turboprop in the variable TURBOPROP_URL.
default:
  image: debian:12
  before_script:
    - apt-get update && apt-get install -y curl git make unzip
    - git clone --depth 1 "$TURBOPROP_URL" /opt/turboprop
    - make -C /opt/turboprop install

train:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - turboprop optimize
  artifacts:
    paths: [turboprop-out]
    expire_in: 3 months

# The newest pipeline of the branch need not have trained, so this looks for the newest scheduled one.
release:
  rules:
    - if: $CI_PIPELINE_SOURCE != "schedule"
  script:
    - apt-get install -y jq
    - api() { curl --fail --location --header "PRIVATE-TOKEN:$READ_API_TOKEN" "$CI_API_V4_URL/projects/$CI_PROJECT_ID/$1"; }
    - pipeline=$(api 'pipelines?source=schedule&status=success' | jq -e '.[0].id')
    - job=$(api "pipelines/$pipeline/jobs" | jq -e '.[] | select(.name == "train") | .id')
    - api "jobs/$job/artifacts" >/tmp/trained.zip && unzip -q /tmp/trained.zip -d /tmp/trained
    - turboprop rebuild --profiles /tmp/trained/turboprop-out/profiles --min-fit 80
  artifacts:
    paths: [turboprop-out]
