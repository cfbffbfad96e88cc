# Trains once a week and commits the profiles. Every other run builds from them, with no training.
# It expects a turboprop.ini in the project, and the git URL of turboprop in the variable TURBOPROP_URL.
name: release

on:
  push:
  workflow_dispatch:
  schedule:
    - cron: "0 3 * * 1"

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:12
    permissions:
      contents: write
    env:
      TRAINS: ${{ github.event_name != 'push' }}
    steps:
      - name: Install turboprop
        env:
          TURBOPROP_URL: ${{ vars.TURBOPROP_URL }}
        run: |
          apt-get update && apt-get install -y git make
          git clone --depth 1 "$TURBOPROP_URL" /opt/turboprop
          make -C /opt/turboprop install
          git config --global --add safe.directory "$GITHUB_WORKSPACE"

      - uses: actions/checkout@v4

      - name: Train
        if: env.TRAINS == 'true'
        run: |
          turboprop optimize
          rm -rf profiles && cp -R turboprop-out/profiles profiles
          git add --force --all profiles
          git diff --cached --quiet ||
            git -c user.name=turboprop -c user.email=turboprop@example.com commit -m 'Train the profiles again'
          git push

      - name: Build from the stored profiles
        if: env.TRAINS != 'true'
        run: turboprop rebuild --profiles profiles --min-fit 80

      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: turboprop-out
